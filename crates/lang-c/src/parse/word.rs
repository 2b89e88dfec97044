//! Keywords and punctuators. Their spellings are interned before any other, so that a token's
//! name is an index into the table here.

use cranelift_entity::EntityRef;
use isacc_preprocess::{Names, Token, TokenKind};

use crate::Standard;

macro_rules! words {
    ($($variant:ident = $($text:literal)|+,)*) => {
        /// A token as the grammar sees it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Word { Identifier, Number, Character, String, Stray, End, $($variant,)* }

        const SPELLINGS: &[(&str, Word)] = &[$($(($text, Word::$variant),)+)*];
    };
}

words! {
    OpenParenthesis = "(", CloseParenthesis = ")", OpenBracket = "[", CloseBracket = "]",
    OpenBrace = "{", CloseBrace = "}",
    Semicolon = ";", Comma = ",", Colon = ":", Question = "?", Dot = ".", Arrow = "->", Ellipsis = "...",
    Increment = "++", Decrement = "--", Tilde = "~", Exclamation = "!",
    Star = "*", Slash = "/", Percent = "%", Plus = "+", Minus = "-", ShiftLeft = "<<", ShiftRight = ">>",
    Less = "<", Greater = ">", LessOrEqual = "<=", GreaterOrEqual = ">=", Equal = "==", NotEqual = "!=",
    Ampersand = "&", Caret = "^", Bar = "|", And = "&&", Or = "||",
    Assign = "=", StarAssign = "*=", SlashAssign = "/=", PercentAssign = "%=", PlusAssign = "+=", MinusAssign = "-=",
    ShiftLeftAssign = "<<=", ShiftRightAssign = ">>=", AmpersandAssign = "&=", CaretAssign = "^=", BarAssign = "|=",

    Void = "void", Bool = "_Bool" | "bool", Char = "char", Short = "short", Int = "int", Long = "long",
    Float = "float", Double = "double",
    Signed = "signed" | "__signed" | "__signed__", Unsigned = "unsigned", BitInt = "_BitInt", Int128 = "__int128",
    Complex = "_Complex" | "__complex" | "__complex__" | "_Imaginary",
    Struct = "struct", Union = "union", Enum = "enum",
    Typeof = "typeof" | "__typeof" | "__typeof__",
    TypeofUnqualified = "typeof_unqual" | "__typeof_unqual__", AutoType = "__auto_type",
    Const = "const" | "__const" | "__const__", Volatile = "volatile" | "__volatile" | "__volatile__",
    Restrict = "restrict" | "__restrict" | "__restrict__", Atomic = "_Atomic",
    Typedef = "typedef", Extern = "extern", Static = "static", Auto = "auto", Register = "register",
    Constexpr = "constexpr", ThreadLocal = "_Thread_local" | "thread_local" | "__thread",
    Inline = "inline" | "__inline" | "__inline__", NoReturn = "_Noreturn",
    AlignAs = "_Alignas" | "alignas", Attribute = "__attribute__" | "__attribute",

    If = "if", Else = "else", While = "while", Do = "do", For = "for",
    Switch = "switch", Case = "case", Default = "default",
    Break = "break", Continue = "continue", Goto = "goto", Return = "return",
    Asm = "asm" | "__asm" | "__asm__", Label = "__label__",
    StaticAssert = "_Static_assert" | "static_assert", Extension = "__extension__",

    Sizeof = "sizeof", AlignOf = "_Alignof" | "alignof" | "__alignof" | "__alignof__", Generic = "_Generic",
    True = "true", False = "false", NullPointer = "nullptr",
    ComplexPart = "__real__" | "__imag__" | "__real" | "__imag",
    FunctionName = "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__",
    VariadicArgument = "__builtin_va_arg", OffsetOf = "__builtin_offsetof",
    TypesCompatible = "__builtin_types_compatible_p", Choose = "__builtin_choose_expr",
}

/// The names that tokens must be made with.
pub fn reserved_names() -> Names {
    let mut names = Names::default();
    for (spelling, _) in SPELLINGS {
        names.intern(spelling);
    }
    names
}

pub fn is_reserved(name: &str) -> bool {
    SPELLINGS.iter().any(|(spelling, _)| *spelling == name)
}

fn is_keyword_in(standard: Standard, spelling: &str) -> bool {
    match spelling {
        "asm" => standard.gnu,
        "typeof" => standard.gnu || standard.is_c23(),
        "inline" => standard.gnu || standard.year >= 1999,
        "restrict" => standard.year >= 1999,
        "alignas" | "alignof" | "bool" | "constexpr" | "false" | "nullptr" | "static_assert" | "thread_local"
        | "true" | "typeof_unqual" => standard.is_c23(),
        _ => true,
    }
}

/// The word of each token. A `[` before another can only open attributes, so it is [`Word::Attribute`].
pub fn classify(tokens: &[Token], standard: Standard) -> Vec<Word> {
    let meaning = |&(spelling, word)| if is_keyword_in(standard, spelling) { word } else { Word::Identifier };
    let reserved: Vec<Word> = SPELLINGS.iter().map(meaning).collect();
    let mut words = Vec::with_capacity(tokens.len());
    for token in tokens {
        let word = match (token.kind, reserved.get(token.spelling.index())) {
            (TokenKind::Identifier, None) => Word::Identifier,
            (TokenKind::Identifier | TokenKind::Punctuator, Some(&word)) => word,
            (TokenKind::Number, _) => Word::Number,
            (TokenKind::Character, _) => Word::Character,
            (TokenKind::String, _) => Word::String,
            (TokenKind::End, _) => Word::End,
            _ => Word::Stray,
        };
        if let (Word::OpenBracket, Some(last @ Word::OpenBracket)) = (word, words.last_mut()) {
            *last = Word::Attribute;
        }
        words.push(word);
    }
    words
}

impl Word {
    pub fn spelling(self) -> &'static str {
        SPELLINGS.iter().find(|(_, word)| *word == self).map_or("", |(spelling, _)| spelling)
    }

    /// Whether this keyword can start declaration specifiers.
    pub fn is_specifier(self) -> bool {
        (Word::Void as u8..=Word::Attribute as u8).contains(&(self as u8))
    }
}
