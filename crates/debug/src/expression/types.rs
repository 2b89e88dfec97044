//! The program's types, and those that expressions make.

use isacc_bits::Width;
use isacc_cpu::Cpu;
use isacc_dwarf::Info;
use isacc_ir::debug::{Member, Scalar, Type, TypeId, Types};

/// Lists of parameters nested deeper than this are not spelt out.
const DEEPEST: u32 = 4;

pub struct Table<'a> {
    cpu: &'a Cpu,
    pub all: Types,
    /// Those from here on were made for expressions.
    first_made: usize,
}

impl<'a> Table<'a> {
    pub fn new(cpu: &'a Cpu, info: &Info) -> Table<'a> {
        Table { cpu, all: info.types.clone(), first_made: info.types.len() }
    }

    pub fn intern(&mut self, wanted: Type) -> TypeId {
        let known = self.all.iter().skip(self.first_made).find(|(_, known)| **known == wanted).map(|(id, _)| id);
        known.unwrap_or_else(|| self.all.push(wanted))
    }

    fn units(&self, width: Width) -> u64 {
        width.div_ceil(self.cpu.data_memory().unit).into()
    }

    /// The type that C's keywords name, in any order.
    pub fn basic(&mut self, words: &[&str]) -> TypeId {
        let (cpu, has) = (self.cpu, |word| words.contains(&word));
        let widths = cpu.abi.as_ref().map(|abi| &abi.types);
        let [short, int, long, longest, double] = widths
            .map_or([16, cpu.word.max(16), cpu.word.max(32), 64, 64], |of| {
                [of.short, of.int, of.long, of.long_long, of.double]
            });
        let is_signed =
            !has("unsigned") && (!has("char") || has("signed") || widths.is_none_or(|of| of.char_is_signed));
        let integer = Scalar::Integer { is_signed };
        let (name, kind, width) = match words.iter().filter(|&&word| word == "long").count() {
            _ if has("void") => return Info::void(),
            _ if has("_Bool") => ("_Bool", Scalar::Boolean, 1),
            _ if has("float") => ("float", Scalar::Float, 32),
            _ if has("double") => ("double", Scalar::Float, double),
            _ if has("char") => ("char", Scalar::Character { is_signed }, 1),
            _ if has("short") => ("short", integer, short),
            0 => ("int", integer, int),
            1 => ("long", integer, long),
            _ => ("long long", integer, longest),
        };
        let name = format!("{}{name}", if has("unsigned") { "unsigned " } else { "" });
        self.intern(Type::Scalar { name, kind, size: self.units(width) })
    }

    /// The narrowest of `int` and the types above it that has this many bits.
    pub fn integer(&mut self, width: Width, is_signed: bool) -> TypeId {
        let sign = if is_signed { "signed" } else { "unsigned" };
        let candidates = [self.basic(&[sign]), self.basic(&[sign, "long"]), self.basic(&[sign, "long", "long"])];
        candidates.into_iter().find(|&of| self.width(of) >= width).unwrap_or_else(|| self.bits(width, is_signed))
    }

    /// An integer of just the units that hold this many bits.
    pub fn bits(&mut self, width: Width, is_signed: bool) -> TypeId {
        let name = format!("{}int{width}_t", if is_signed { "" } else { "u" });
        self.intern(Type::Scalar { name, kind: Scalar::Integer { is_signed }, size: self.units(width) })
    }

    pub fn float(&mut self, width: Width) -> TypeId {
        self.intern(Type::Scalar { name: format!("_Float{width}"), kind: Scalar::Float, size: self.units(width) })
    }

    pub fn code(&mut self) -> TypeId {
        self.intern(Type::Function { result: Info::void(), parameters: Vec::new(), is_variadic: false })
    }

    pub fn is_code(&self, of: TypeId) -> bool {
        matches!(self.plain(of), Type::Function { .. })
    }

    pub fn pointer(&mut self, target: TypeId) -> TypeId {
        let (cpu, widths) = (self.cpu, self.cpu.abi.as_ref().map(|abi| &abi.types));
        let width = match self.is_code(target) {
            true => widths.map_or(cpu.code_memory().address, |of| of.code_pointer),
            false => widths.map_or(cpu.data_memory().address, |of| of.pointer),
        };
        self.intern(Type::Pointer { target, size: self.units(width) })
    }

    /// Without names and qualifiers.
    pub fn plain(&self, mut of: TypeId) -> &Type {
        while let Type::Named { of: inner, .. } | Type::Constant(inner) | Type::Volatile(inner) = self.all[of] {
            of = inner;
        }
        &self.all[of]
    }

    /// That of `void` and of a function is one unit, as in GCC.
    pub fn size(&self, of: TypeId) -> u64 {
        match *self.plain(of) {
            Type::Scalar { size, .. } | Type::Pointer { size, .. } => size,
            Type::Array { element, length } => self.size(element).saturating_mul(length.unwrap_or(0)),
            Type::Record { size, .. } => size.unwrap_or(0),
            Type::Enumeration { underlying, .. } => self.size(underlying),
            _ => 1,
        }
    }

    /// Of a scalar.
    pub fn width(&self, of: TypeId) -> Width {
        self.size(of).saturating_mul(self.cpu.data_memory().unit.into()).clamp(1, isacc_bits::WIDEST.into()) as Width
    }

    /// `None` for what is not a number or a pointer.
    pub fn scalar(&self, of: TypeId) -> Option<Scalar> {
        match *self.plain(of) {
            Type::Scalar { kind, .. } => Some(kind),
            Type::Enumeration { underlying, .. } => self.scalar(underlying),
            Type::Pointer { .. } => Some(Scalar::Integer { is_signed: false }),
            _ => None,
        }
    }

    pub fn is_signed(&self, of: TypeId) -> bool {
        matches!(self.scalar(of), Some(Scalar::Integer { is_signed: true } | Scalar::Character { is_signed: true }))
    }

    pub fn is_float(&self, of: TypeId) -> bool {
        self.scalar(of) == Some(Scalar::Float)
    }

    pub fn target(&self, of: TypeId) -> Option<TypeId> {
        if let Type::Pointer { target, .. } = *self.plain(of) { Some(target) } else { None }
    }

    /// A type by its tag, with `keyword` before it, or by the name of a `typedef`. Those from `first` on are preferred.
    pub fn find(&self, keyword: Option<&str>, wanted: &str, first: usize) -> Option<TypeId> {
        let is_wanted = |(_, of): &(TypeId, &Type)| match (keyword, of) {
            (None, Type::Named { name, .. }) | (Some("enum"), Type::Enumeration { name: Some(name), .. }) => {
                name == wanted
            }
            (Some(keyword), Type::Record { name: Some(name), is_union, size: Some(_), .. }) => {
                name == wanted && keyword == if *is_union { "union" } else { "struct" }
            }
            _ => false,
        };
        self.all.iter().skip(first).chain(self.all.iter()).find(is_wanted).map(|(id, _)| id)
    }

    /// Those of a record, which another file may have had to complete.
    pub fn members(&self, of: TypeId) -> Option<&[Member]> {
        match self.plain(of) {
            Type::Record { name: Some(name), size: None, is_union, .. } => {
                self.members(self.find(Some(if *is_union { "union" } else { "struct" }), name, 0)?)
            }
            Type::Record { members, .. } => Some(members),
            _ => None,
        }
    }

    pub fn name(&self, of: TypeId) -> String {
        self.declaration(of, String::new(), false, 0)
    }

    /// `expands` looks through names, and lists members.
    pub fn declaration(&self, of: TypeId, inner: String, expands: bool, depth: u32) -> String {
        let bound = if inner.starts_with('*') { format!("({inner})") } else { inner.clone() };
        let tagged = |keyword: &str, name: &Option<String>, body: &dyn Fn() -> String| match (name, expands) {
            (Some(name), false) => format!("{keyword} {name}"),
            (Some(name), true) => format!("{keyword} {name} {}", body()),
            (None, false) => format!("{keyword} {{...}}"),
            (None, true) => format!("{keyword} {}", body()),
        };
        let qualified = |word: &str, of: TypeId| match self.all[of] {
            Type::Pointer { .. } => self.declaration(of, format!(" {word} {inner}").trim_end().into(), expands, depth),
            _ => format!("{word} {}", self.declaration(of, inner.clone(), expands, depth)),
        };
        let base = match &self.all[of] {
            Type::Pointer { target, .. } => return self.declaration(*target, format!("*{inner}"), expands, depth),
            Type::Array { element, length } => {
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                return self.declaration(*element, format!("{bound}[{length}]"), expands, depth);
            }
            Type::Function { result, parameters, is_variadic } => {
                let shown = parameters
                    .iter()
                    .filter(|_| depth < DEEPEST)
                    .map(|&of| self.declaration(of, String::new(), false, depth + 1));
                let list = Vec::from_iter(shown.chain((*is_variadic || depth >= DEEPEST).then(|| "...".into())));
                let list = if list.is_empty() { "void".into() } else { list.join(", ") };
                return self.declaration(*result, format!("{bound}({list})"), expands, depth);
            }
            Type::Named { name, of } if expands || name.is_empty() => {
                return self.declaration(*of, inner, expands, depth);
            }
            Type::Constant(of) => return qualified("const", *of),
            Type::Volatile(of) => return qualified("volatile", *of),
            Type::Void => "void".into(),
            Type::Scalar { name, .. } | Type::Named { name, .. } => name.clone(),
            Type::Enumeration { name, values, .. } => tagged("enum", name, &|| {
                let values = Vec::from_iter(values.iter().map(|(name, value)| format!("{name} = {value}")));
                format!("{{{}}}", values.join(", "))
            }),
            Type::Record { name, is_union, .. } => tagged(if *is_union { "union" } else { "struct" }, name, &|| {
                let line = |member: &Member| {
                    let declared = self.declaration(member.of, member.name.clone().unwrap_or_default(), false, depth);
                    format!("    {declared}{};\n", member.width.map(|width| format!(" : {width}")).unwrap_or_default())
                };
                format!("{{\n{}}}", String::from_iter(self.members(of).unwrap_or_default().iter().map(line)))
            }),
        };
        if inner.is_empty() { base } else { format!("{base} {inner}") }
    }
}
