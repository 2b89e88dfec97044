//! What a declaration says beside its type: GNU attributes, and the keywords that act like them.

use isacc_bits::Width;
use isacc_preprocess::Name;

use super::EntityId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    AlwaysInline,
    /// A parameter that was declared as an array.
    ArrayParameter,
    Cold,
    Constexpr,
    Deprecated,
    /// Some declaration makes an inline definition the external one.
    Emitted,
    GnuInline,
    /// Known only from a call.
    Implicit,
    Inline,
    Interrupt,
    /// Declared in a macro or a system header.
    Library,
    Naked,
    NoCommon,
    NoInline,
    NoReturn,
    Packed,
    Register,
    Results,
    Status,
    ThreadLocal,
    /// A parameter with `[*]`.
    UnspecifiedLength,
    Unused,
    Used,
    WarnUnusedResult,
    Weak,
}

/// A function that takes a `printf` or `scanf` format.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub scans: bool,
    /// The index of the format among the arguments. What it converts starts at the `...`.
    pub index: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    flags: u32,
    pub alignment: Option<u64>,
    pub section: Option<Name>,
    pub alias: Option<Name>,
    /// From `asm("...")`: the name of the symbol, or of a register.
    pub assembly_name: Option<Name>,
    pub mode: Option<Width>,
    pub cleanup: Option<EntityId>,
    pub format: Option<Format>,
    /// The priority as a constructor.
    pub constructor: Option<u16>,
    pub destructor: Option<u16>,
}

impl Attributes {
    /// The priority of a constructor or destructor that names none.
    pub const LAST_PRIORITY: u16 = u16::MAX;

    pub fn has(&self, flag: Flag) -> bool {
        self.flags >> flag as u32 & 1 != 0
    }

    /// Adds the flag if `holds`. A flag is never taken away.
    pub fn set(&mut self, flag: Flag, holds: bool) {
        self.flags |= u32::from(holds) << flag as u32;
    }

    /// Both sets together; where they disagree, `later` wins.
    pub fn merged(&self, later: &Attributes) -> Attributes {
        Attributes {
            flags: self.flags | later.flags,
            alignment: self.alignment.max(later.alignment),
            section: later.section.or(self.section),
            alias: later.alias.or(self.alias),
            assembly_name: later.assembly_name.or(self.assembly_name),
            mode: later.mode.or(self.mode),
            cleanup: later.cleanup.or(self.cleanup),
            format: later.format.or(self.format),
            constructor: later.constructor.or(self.constructor),
            destructor: later.destructor.or(self.destructor),
        }
    }
}
