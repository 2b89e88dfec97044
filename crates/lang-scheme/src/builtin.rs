//! The built-in functions.

use Simple::{A, B, Bool, Int, Pair, String, Unit};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Builtin {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Not,
    First,
    Second,
    Exit,
    Runtime(&'static Routine),
}

/// A type in the signature of a built-in function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Simple {
    Int,
    Bool,
    String,
    Unit,
    /// `(Pair a b)`
    Pair,
    A,
    B,
}

/// A function of `runtime/closures/strings.c`.
#[derive(PartialEq, Eq, Hash)]
pub struct Routine {
    name: &'static str,
    pub symbol: &'static str,
    /// The parameters, then the result.
    pub signature: &'static [Simple],
    /// It takes over its first argument, to change it in place. All other strings are lent.
    pub updates: bool,
    /// It takes the place of the call as a last argument, for its message.
    pub can_fail: bool,
}

const fn routine(name: &'static str, symbol: &'static str, signature: &'static [Simple]) -> Routine {
    Routine { name, symbol, signature, updates: false, can_fail: false }
}

impl Routine {
    const fn failing(self) -> Routine {
        Routine { can_fail: true, ..self }
    }

    const fn updating(self) -> Routine {
        Routine { updates: true, can_fail: true, ..self }
    }

    pub fn allocates(&self) -> bool {
        self.signature.last() == Some(&Simple::String)
    }
}

pub const STRING_EQUAL: &Routine = &routine("string=?", "__closure_string_equal", &[String, String, Bool]);

const ROUTINES: [&Routine; 9] = [
    STRING_EQUAL,
    &routine("print", "__closure_print", &[String, Unit]),
    &routine("string-length", "__closure_string_length", &[String, Int]),
    &routine("string-ref", "__closure_string_ref", &[String, Int, Int]).failing(),
    &routine("int->string", "__closure_int_to_string", &[Int, String]).failing(),
    &routine("read-line", "__closure_read_line", &[String]).failing(),
    &routine("string-append", "__closure_string_append", &[String, String, String]).updating(),
    &routine("substring", "__closure_substring", &[String, Int, Int, String]).updating(),
    &routine("reverse", "__closure_reverse", &[String, String]).updating(),
];

impl Builtin {
    pub fn all() -> impl Iterator<Item = Builtin> {
        use Builtin::*;
        [Add, Subtract, Multiply, Divide, Remainder, Equal, Less, LessOrEqual, Greater, GreaterOrEqual]
            .into_iter()
            .chain([Not, First, Second, Exit])
            .chain(ROUTINES.map(Runtime))
    }

    /// The name, and the types of the parameters and then the result.
    fn describe(self) -> (&'static str, &'static [Simple]) {
        const ARITHMETIC: &[Simple] = &[Int, Int, Int];
        const COMPARISON: &[Simple] = &[Int, Int, Bool];
        match self {
            Builtin::Add => ("+", ARITHMETIC),
            Builtin::Subtract => ("-", ARITHMETIC),
            Builtin::Multiply => ("*", ARITHMETIC),
            Builtin::Divide => ("/", ARITHMETIC),
            Builtin::Remainder => ("%", ARITHMETIC),
            Builtin::Equal => ("=", COMPARISON),
            Builtin::Less => ("<", COMPARISON),
            Builtin::LessOrEqual => ("<=", COMPARISON),
            Builtin::Greater => (">", COMPARISON),
            Builtin::GreaterOrEqual => (">=", COMPARISON),
            Builtin::Not => ("not", &[Bool, Bool]),
            Builtin::First => ("fst", &[Pair, A]),
            Builtin::Second => ("snd", &[Pair, B]),
            Builtin::Exit => ("exit", &[Int, A]),
            Builtin::Runtime(routine) => (routine.name, routine.signature),
        }
    }

    pub fn name(self) -> &'static str {
        self.describe().0
    }

    pub fn signature(self) -> &'static [Simple] {
        self.describe().1
    }
}
