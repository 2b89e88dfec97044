//! The ways in which a run ends.

use isacc_cpu::MemoryId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The program stored this status to the exit port.
    Exit(u8),
    Halt,
    /// A jump to itself that no interrupt can leave.
    Spin,
    /// The machine can be run further.
    Limit,
    /// The host could not take the program's output.
    OutputFailed,
    /// The program counter is at the instruction to blame, which is not counted.
    Fault(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    Illegal,
    Breakpoint,
    SystemCall,
    Abort,
    Arithmetic,
    /// The instruction that moved the stack pointer has run.
    StackOverflow,
    /// The address is not known if the effect itself trapped, or the access was misaligned.
    Memory(Option<(BadAccess, MemoryId, u64)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BadAccess {
    Fetch,
    Load,
    Store,
    StoreToRom,
}

impl Stop {
    /// The exit status of `isacc run`. Those of faults are what a shell shows for the matching signal.
    pub fn status(self) -> u8 {
        match self {
            Stop::Exit(status) => status,
            Stop::Halt | Stop::Spin => 0,
            Stop::Limit => 124,
            Stop::Fault(Fault::Illegal | Fault::SystemCall) => 132,
            Stop::Fault(Fault::Breakpoint) => 133,
            Stop::Fault(Fault::Abort) => 134,
            Stop::Fault(Fault::Arithmetic) => 136,
            Stop::Fault(Fault::Memory(_) | Fault::StackOverflow) => 139,
            Stop::OutputFailed => 141,
        }
    }
}
