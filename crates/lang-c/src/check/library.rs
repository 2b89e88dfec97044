//! What the compiler knows of the C library: prototypes, for `__builtin_` names and for calls
//! without a declaration, and the few functions that become operations of the IR.

use std::sync::LazyLock;

use isacc_bits::FloatUnary;
use isacc_preprocess::Name;
use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::{Checked, Checker, Operator};
use crate::tree::{Definition, EntityId, Expression, Flag, Form, Format, Intrinsic, Storage, UnaryOperation};
use crate::types::{Prototype, Qualifiers, Type};

/// Signatures, each with the functions that have it. The first letter is the result:
/// `v`oid, `!` for no return, `i`nt, `l`ong, `L`ong long, si`z`e_t,
/// `p`ointer, `s`tring, `P` and `S` for their `const` forms,
/// `a` for `va_list`, `.` for `...`, and `%` and `?` for `printf` and `scanf` formats.
/// A signature with `r`, for real, stands for three, with the suffixes `f` and `l`.
const SIGNATURES: &[(&str, &str)] = &[
    ("!", "abort"),
    ("!i", "exit _exit _Exit"),
    ("pz", "malloc alloca"),
    ("pzz", "calloc aligned_alloc"),
    ("ppz", "realloc"),
    ("vp", "free"),
    ("vpz", "bzero"),
    ("ppPz", "memcpy memmove mempcpy"),
    ("ppiz", "memset"),
    ("iPPz", "memcmp bcmp"),
    ("pPiz", "memchr"),
    ("zS", "strlen"),
    ("zSz", "strnlen"),
    ("zSS", "strspn strcspn"),
    ("ssS", "strcpy strcat stpcpy"),
    ("ssSz", "strncpy strncat stpncpy"),
    ("iSS", "strcmp strcasecmp"),
    ("iSSz", "strncmp strncasecmp"),
    ("sSi", "strchr strrchr"),
    ("sSS", "strstr strpbrk"),
    ("sS", "strdup"),
    ("sSz", "strndup"),
    ("iS", "puts"),
    ("i%.", "printf"),
    ("ip%.", "fprintf"),
    ("is%.", "sprintf"),
    ("isz%.", "snprintf"),
    ("i%a", "vprintf"),
    ("ip%a", "vfprintf"),
    ("is%a", "vsprintf"),
    ("isz%a", "vsnprintf"),
    ("i?.", "scanf"),
    ("ip?.", "fscanf"),
    ("iS?.", "sscanf"),
    ("iSp", "fputs"),
    ("iip", "fputc putc"),
    ("zPzzp", "fwrite"),
    ("ii", "abs putchar toupper tolower isalnum isalpha isblank iscntrl isdigit isgraph"),
    ("ii", "islower isprint ispunct isspace isupper isxdigit"),
    ("ll", "labs"),
    ("LL", "llabs"),
    ("rr", "fabs sqrt cbrt floor ceil round trunc rint nearbyint exp exp2 expm1 log log2 log10 log1p logb"),
    ("rr", "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc tgamma lgamma"),
    ("rrr", "pow fmod remainder atan2 hypot fmin fmax fdim copysign nextafter"),
    ("rrrr", "fma"),
    ("rri", "ldexp scalbn"),
    ("rrp", "frexp modf"),
    ("lr", "lround lrint"),
    ("Lr", "llround llrint"),
];

/// The signature of a library function, and the type of its reals.
fn signature(name: &str) -> Option<(&'static str, Type)> {
    static INDEX: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        SIGNATURES.iter().flat_map(|&(letters, names)| names.split(' ').map(move |name| (name, letters))).collect()
    });
    let variant =
        |suffix, real| Some((*INDEX.get(name.strip_suffix(suffix)?).filter(|letters| letters.contains('r'))?, real));
    let plain = INDEX.get(name).map(|&letters| (letters, Type::DOUBLE));
    plain.or_else(|| variant('f', Type::FLOAT)).or_else(|| variant('l', Type::LONG_DOUBLE))
}

pub fn is_library_builtin(name: &str) -> bool {
    name.strip_prefix("__builtin_").and_then(signature).is_some()
}

impl Checker<'_> {
    pub(super) fn library_type(&mut self, name: Name) -> Option<Type> {
        let (letters, real) = signature(self.text(name))?;
        let mut types = letters.trim_end_matches('.').chars().map(|letter| match letter {
            'i' => Type::INT,
            'l' => Type::LONG,
            'L' => Type::LONG_LONG,
            'z' => self.types.size_type,
            'r' => real,
            'p' => Type::VOID_POINTER,
            'P' => self.types.pointer(Type::VOID.qualified(Qualifiers::CONST)),
            's' => self.types.pointer(Type::CHAR),
            'S' | '%' | '?' => self.types.pointer(Type::CHAR.qualified(Qualifiers::CONST)),
            'a' => self
                .types
                .element(self.variadic_list)
                .map_or(self.variadic_list, |(state, _)| self.types.pointer(state)),
            _ => Type::VOID,
        });
        let (result, parameters) = (types.next()?, types.collect());
        Some(self.types.function(Prototype { result, parameters, variadic: letters.ends_with('.'), declared: true }))
    }

    fn set_library_attributes(&mut self, function: EntityId, letters: &str) {
        let attributes = &mut self.tree[function].attributes;
        attributes.set(Flag::NoReturn, letters.starts_with('!'));
        attributes.format = letters.find(['%', '?']).map(|at| Format { scans: letters.contains('?'), index: at - 1 });
    }

    /// Completes the first declaration of a library function. `int printf();` must become
    /// variadic, because some targets pass those arguments differently.
    pub(super) fn adopt_library_facts(&mut self, function: EntityId) {
        let entity = &self.tree[function];
        let is_candidate = self.options.knows_library() && entity.storage == Storage::External;
        let (Some(name), Some(prototype)) = (entity.name.filter(|_| is_candidate), self.types.prototype(entity.of))
        else {
            return;
        };
        let Some((letters, _)) = signature(self.text(name)) else { return };
        if letters.ends_with('.') && !prototype.declared && prototype.result == Type::INT {
            self.tree[function].of = self.library_type(name).unwrap_or(self.tree[function].of);
            self.tree[function].attributes.set(Flag::Implicit, true);
        } else if !prototype.variadic {
            return;
        }
        self.set_library_attributes(function, letters);
    }

    /// The library function that `__builtin_NAME` calls. It is an entity of its own, whatever
    /// the program declares under that name.
    pub(super) fn library_function(&mut self, text: &str, span: Span) -> Checked<Expression> {
        let name = self.names.intern(text);
        if let Some(&function) = self.library.get(&name) {
            return Ok(self.entity(function, span));
        }
        let function = match (self.library_type(name), signature(text), self.linked.get(&name).copied()) {
            (Some(of), Some((letters, _)), _) => {
                let function = self.add_entity(Some(name), of, Storage::External, span);
                self.set_library_attributes(function, letters);
                self.library.insert(name, function);
                function
            }
            (_, _, Some(declared)) => declared,
            _ => return self.fail(span, format!("`__builtin_{text}` is not supported")),
        };
        Ok(self.entity(function, span))
    }

    /// The operation that replaces a call, if the function is known and the arguments suit it.
    pub(super) fn expand_library_call(
        &mut self,
        function: EntityId,
        values: &[Expression],
        span: Span,
    ) -> Option<Expression> {
        let entity = &self.tree[function];
        let name = entity.name.filter(|_| entity.storage == Storage::External)?;
        let is_foreign = self.options.knows_library()
            && matches!(entity.definition, Definition::Declared)
            && self.function.as_ref().is_none_or(|current| current.entity != function);
        if !is_foreign && self.library.get(&name) != Some(&function) {
            return None;
        }
        let result = self.types.prototype(entity.of)?.result;
        let is_pointer = |value| self.types.is_pointer(self.type_of(value));
        let is_integer = |value| self.types.is_integer(self.type_of(value));
        match (self.text(name), values) {
            ("memcpy", &[to, from, size]) if is_pointer(to) && is_pointer(from) && is_integer(size) => {
                let size = self.convert(size, self.types.size_type);
                Some(self.intrinsic(Intrinsic::Copy, &[to, from, size], Type::VOID_POINTER, span))
            }
            ("memset", &[to, unit, size]) if is_pointer(to) && is_integer(unit) && is_integer(size) => {
                let (unit, size) = (self.convert(unit, Type::CHAR), self.convert(size, self.types.size_type));
                Some(self.intrinsic(Intrinsic::Fill, &[to, unit, size], Type::VOID_POINTER, span))
            }
            ("alloca", &[size]) if is_integer(size) => {
                let size = self.convert(size, self.types.size_type);
                Some(self.allocate(size, self.types.layout.largest_alignment, span))
            }
            ("fabs" | "fabsf" | "fabsl", &[value]) if self.types.is_float(result) && self.type_of(value) == result => {
                Some(self.add(Form::Unary(UnaryOperation::Float(FloatUnary::Absolute), value), result, span))
            }
            ("abs" | "labs" | "llabs", &[value]) if self.types.is_signed(result) && self.type_of(value) == result => {
                let ((first, again), zero) = (self.temporary(value), self.constant(result, 0, span));
                let is_negative = self.arithmetic(Operator::Less, first, zero, span).ok()?;
                let negated = self.sign(true, again, span).ok()?;
                self.conditional(is_negative, Some(negated), again, span).ok()
            }
            ("strlen", &[text]) => {
                let length = self.literal_text(text)?.len();
                Some(self.constant(self.types.size_type, length as u128, span))
            }
            _ => None,
        }
        .filter(|_| self.types.is_scalar(result) || result.is_void())
    }

    /// The characters before the first null, if a pointer is to a plain string literal.
    pub(super) fn literal_text(&self, pointer: Expression) -> Option<&[u32]> {
        let literal = &self.tree[self.tree.addressed(pointer)?];
        let Form::String(string) = literal.form else { return None };
        self.tree[string]
            .split(|&unit| unit == 0)
            .next()
            .filter(|_| self.types.element(literal.of).is_some_and(|(of, _)| of == Type::CHAR))
    }
}
