//! The emulator of isacc: effects, boards and devices.
