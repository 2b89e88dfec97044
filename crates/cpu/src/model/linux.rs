//! What a program needs to know of Linux on this CPU.

use crate::RegisterId;

#[derive(Clone, Debug)]
pub struct Linux {
    /// The assembly that makes a system call.
    pub instruction: String,
    pub number: RegisterId,
    /// Six of them.
    pub arguments: Vec<RegisterId>,
    pub result: RegisterId,
    pub clobbers: Vec<RegisterId>,
    /// The name and number of each system call.
    pub calls: Vec<(String, u64)>,
    /// The kernel's constants that are not the same on every CPU.
    pub constants: Vec<(String, u64)>,
    /// The largest page that the kernel may use.
    pub page: u64,
    pub thread: Option<Thread>,
}

/// How a thread finds its own variables.
#[derive(Clone, Debug)]
pub struct Thread {
    pub register: RegisterId,
    /// They start this far above the register's value. `None` if they end at it.
    pub gap: Option<u64>,
    pub setter: ThreadSetter,
}

#[derive(Clone, Debug)]
pub enum ThreadSetter {
    /// Assembly, as the text around each mention of the register that holds the value.
    Assembly(Vec<String>),
    /// The number of a system call, and the arguments that come before the value.
    Call(Vec<u64>),
}

impl Linux {
    pub fn call_name(&self, number: u64) -> Option<&str> {
        self.calls.iter().find(|call| call.1 == number).map(|call| call.0.as_str())
    }
}
