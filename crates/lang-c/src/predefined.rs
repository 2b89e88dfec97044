//! The macros that describe the compiler and the target's types, under GCC's names.

use std::fmt::{Display, Write};

use isacc_bits::Endian;

use crate::Options;
use crate::types::{Integer, Rank, Type, Types};

const FIXED: &str = "\
__STDC__ 1
__STDC_UTF_16__ 1
__STDC_UTF_32__ 1
__STDC_NO_COMPLEX__ 1
__STDC_NO_THREADS__ 1
__isacc__ 1
__GNUC__ 8
__GNUC_MINOR__ 4
__GNUC_PATCHLEVEL__ 0
__USER_LABEL_PREFIX__
__REGISTER_PREFIX__
__ORDER_LITTLE_ENDIAN__ 1234
__ORDER_BIG_ENDIAN__ 4321
__ORDER_PDP_ENDIAN__ 3412
__FLOAT_WORD_ORDER__ __BYTE_ORDER__
__ATOMIC_RELAXED 0
__ATOMIC_CONSUME 1
__ATOMIC_ACQUIRE 2
__ATOMIC_RELEASE 3
__ATOMIC_ACQ_REL 4
__ATOMIC_SEQ_CST 5
__BITINT_MAXWIDTH__ 128
__FLT_RADIX__ 2
__FLT_EVAL_METHOD__ 0
__FINITE_MATH_ONLY__ 0
__DECIMAL_DIG__ __LDBL_DECIMAL_DIG__";

/// Each property of a float, for 32 bits and for 64.
const FLOAT_PROPERTIES: [(&str, [&str; 2]); 14] = [
    ("MANT_DIG", ["24", "53"]),
    ("DIG", ["6", "15"]),
    ("DECIMAL_DIG", ["9", "17"]),
    ("MIN_EXP", ["(-125)", "(-1021)"]),
    ("MIN_10_EXP", ["(-37)", "(-307)"]),
    ("MAX_EXP", ["128", "1024"]),
    ("MAX_10_EXP", ["38", "308"]),
    ("HAS_DENORM", ["1", "1"]),
    ("HAS_INFINITY", ["1", "1"]),
    ("HAS_QUIET_NAN", ["1", "1"]),
    ("MAX", ["0x1.fffffep127", "0x1.fffffffffffffp1023"]),
    ("MIN", ["0x1p-126", "0x1p-1022"]),
    ("EPSILON", ["0x1p-23", "0x1p-52"]),
    ("DENORM_MIN", ["0x1p-149", "0x1p-1074"]),
];

/// The `#define` lines that come before every file.
pub fn predefined_macros(options: &Options) -> String {
    let mut macros = Macros { text: String::new(), types: Types::new(options.layout.clone()) };
    for line in FIXED.lines() {
        let _ = writeln!(macros.text, "#define {line}");
    }
    macros.dialect(options);
    macros.sizes();
    macros.named_integers();
    macros.sized_integers();
    macros.floats();
    macros.text
}

struct Macros {
    text: String,
    types: Types,
}

impl Macros {
    fn define(&mut self, name: impl Display, value: impl Display) {
        let _ = writeln!(self.text, "#define __{name}__ {value}");
    }

    fn dialect(&mut self, options: &Options) {
        self.define("VERSION", concat!("\"isacc ", env!("CARGO_PKG_VERSION"), "\""));
        self.define("STDC_HOSTED", u8::from(!options.freestanding));
        let versions = [(1999, "199901L"), (2011, "201112L"), (2017, "201710L"), (2023, "202311L")];
        if let Some((_, version)) = versions.iter().find(|(year, _)| *year == options.standard.year) {
            self.define("STDC_VERSION", version);
        }
        let layout = &options.layout;
        for (name, holds) in [
            ("STRICT_ANSI", !options.standard.gnu),
            ("GNUC_GNU_INLINE", options.has_gnu_inline()),
            ("GNUC_STDC_INLINE", !options.has_gnu_inline()),
            ("CHAR_UNSIGNED", !layout.char_is_signed),
            ("WCHAR_UNSIGNED", !layout.wchar_is_signed),
            ("LP64", (layout.int, layout.long, layout.pointer) == (32, 64, 64)),
        ] {
            if holds {
                self.define(name, 1);
            }
        }
        let order = if layout.endian == Endian::Little { "LITTLE" } else { "BIG" };
        self.define("BYTE_ORDER", format_args!("__ORDER_{order}_ENDIAN__"));
    }

    fn sizes(&mut self) {
        let layout = self.types.layout.clone();
        self.define("CHAR_BIT", layout.unit);
        self.define("BIGGEST_ALIGNMENT", layout.largest_alignment);
        self.define("ISACC_WORD_BITS", layout.word);
        for (name, width) in [
            ("SHORT", layout.short),
            ("INT", layout.int),
            ("LONG", layout.long),
            ("LONG_LONG", layout.long_long),
            ("FLOAT", 32),
            ("DOUBLE", layout.double),
            ("LONG_DOUBLE", layout.double),
            ("POINTER", layout.pointer),
            ("SIZE_T", layout.pointer),
            ("PTRDIFF_T", layout.pointer),
            ("WCHAR_T", layout.wchar),
            ("WINT_T", layout.wchar.max(layout.int)),
        ] {
            self.define(format_args!("SIZEOF_{name}"), width.div_ceil(layout.unit));
        }
        if layout.word == 64 {
            self.define("SIZEOF_INT128", 128u32.div_ceil(layout.unit));
        }
    }

    /// The suffix of a literal that has the promoted type.
    fn suffix(&self, integer: Integer) -> String {
        let is_unsigned = !integer.signed && integer.width >= self.types.layout.int;
        let length = match integer.rank {
            Rank::Long => "L",
            Rank::LongLong | Rank::Precise => "LL",
            _ => "",
        };
        format!("{}{length}", if is_unsigned { "U" } else { "" })
    }

    fn limits(&mut self, name: &str, integer: Integer) {
        self.define(format_args!("{name}_MAX"), format!("{:#x}{}", integer.highest(), self.suffix(integer)));
        self.define(format_args!("{name}_WIDTH"), integer.width);
    }

    fn integer(&mut self, name: &str, of: Type) -> Integer {
        let integer = self.types.arithmetic_integer(of);
        self.define(format_args!("{name}_TYPE"), integer.name());
        self.limits(name, integer);
        integer
    }

    fn literal_macro(&mut self, name: &str, integer: Integer) {
        let suffix = self.suffix(integer);
        let paste = if suffix.is_empty() { "" } else { " ## " };
        let _ = writeln!(self.text, "#define __{name}_C(c) c{paste}{suffix}");
    }

    fn named_integers(&mut self) {
        let layout = self.types.layout.clone();
        for (name, of) in [
            ("SCHAR", Type::SIGNED_CHAR),
            ("SHRT", Type::SHORT),
            ("INT", Type::INT),
            ("LONG", Type::LONG),
            ("LONG_LONG", Type::LONG_LONG),
        ] {
            self.limits(name, self.types.arithmetic_integer(of));
        }
        for (name, width, signed) in [
            ("SIZE", layout.pointer, false),
            ("PTRDIFF", layout.pointer, true),
            ("INTPTR", layout.pointer, true),
            ("UINTPTR", layout.pointer, false),
            ("INTMAX", layout.long_long, true),
            ("UINTMAX", layout.long_long, false),
            ("WCHAR", layout.wchar, layout.wchar_is_signed),
            ("WINT", layout.wchar.max(layout.int), false),
            ("SIG_ATOMIC", layout.int.min(layout.word.max(layout.unit)), true),
            ("ISACC_WORD", layout.word, false),
            ("ISACC_JUMP_CELL", layout.int.max(layout.pointer).max(layout.code_pointer), false),
        ] {
            let of = self.types.integer_of_width(width, signed);
            let integer = self.integer(name, of);
            match name {
                "INTMAX" | "UINTMAX" => self.literal_macro(name, integer),
                "WCHAR" | "WINT" | "SIG_ATOMIC" => {
                    let lowest =
                        if signed { format!("(-__{name}_MAX__ - 1)") } else { format!("0{}", self.suffix(integer)) };
                    self.define(format_args!("{name}_MIN"), lowest);
                }
                _ => {}
            }
        }
    }

    fn sized_integers(&mut self) {
        let (int, word) = (self.types.layout.int, self.types.layout.word);
        for (width, signed) in [8, 16, 32, 64].into_iter().flat_map(|width| [(width, true), (width, false)]) {
            let Some(least) = self.types.integer_at_least(width, signed) else { continue };
            let prefix = if signed { "INT" } else { "UINT" };
            let integer = self.integer(&format!("{prefix}_LEAST{width}"), least);
            self.literal_macro(&format!("{prefix}{width}"), integer);
            if integer.width == width {
                self.integer(&format!("{prefix}{width}"), least);
            }
            let fast = self.types.integer_at_least(width.max(int.min(word)), signed).unwrap_or(least);
            self.integer(&format!("{prefix}_FAST{width}"), fast);
            if !signed && matches!(width, 16 | 32) {
                self.define(format_args!("CHAR{width}_TYPE"), integer.name());
            }
        }
    }

    fn floats(&mut self) {
        let double = usize::from(self.types.layout.double == 64);
        for (prefix, column, suffix) in [("FLT", 0, "F"), ("DBL", double, ""), ("LDBL", double, "L")] {
            for (name, values) in FLOAT_PROPERTIES {
                let suffix = if values[column].starts_with("0x") { suffix } else { "" };
                self.define(format_args!("{prefix}_{name}"), format_args!("{}{suffix}", values[column]));
            }
        }
    }
}
