//! The `abi` block. Settings are gathered as written, since a later block may change them, and
//! the defaults are filled in and the whole checked at the end of the description.

use isacc_bits::Width;
use isacc_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::stream::Segment;
use super::{Parser, Result, error};
use crate::{Abi, Addresses, Narrow, Overflow, Pairs, RegisterFileId, RegisterId, Role, Stack, Types, Variadic};

const SETTINGS: [&str; 31] = [
    "arguments",
    "results",
    "preserved",
    "reserved",
    "stack",
    "link",
    "frame",
    "fixed",
    "char",
    "short",
    "int",
    "long",
    "long_long",
    "double",
    "long_double",
    "bit_fields",
    "pointer",
    "wchar",
    "align",
    "narrow",
    "overflow",
    "pairs",
    "aggregates",
    "result_address",
    "status",
    "variadic",
    "define",
    "triple",
    "returned",
    "floats",
    "address",
];

/// An ABI in which a width or an alignment of zero has not been given.
pub struct Draft {
    abi: Abi,
    points_at_free_word: Option<bool>,
    places: FxHashMap<&'static str, Span>,
}

impl Draft {
    fn new(span: Span) -> Draft {
        let types = Types {
            char_is_signed: true,
            short: 0,
            int: 0,
            long: 0,
            long_long: 0,
            double: 64,
            pointer: 0,
            code_pointer: 0,
            wchar: 0,
            wchar_is_signed: true,
            largest_alignment: 0,
        };
        let abi = Abi {
            file: RegisterFileId::from_u32(0),
            arguments: Vec::new(),
            results: Vec::new(),
            preserved: Vec::new(),
            reserved: Vec::new(),
            fixed: Vec::new(),
            stack: Stack { pointer: Vec::new(), grows_up: false, alignment: 0, bias: 0, is_always_aligned: false },
            link: None,
            frame: None,
            types,
            narrow: Narrow::Garbage,
            overflow: Overflow::Whole,
            pairs: Pairs::Any,
            aggregate_words: 2,
            returned_words: 0,
            returns_address: false,
            references_large_aggregates: false,
            has_wider_long_double: false,
            unnamed_bit_fields_align: false,
            result_address: None,
            status: None,
            variadic: Variadic::Stack,
            floats: None,
            addresses: Addresses::default(),
            defines: Vec::new(),
            triple: String::new(),
            span,
        };
        Draft { abi, points_at_free_word: None, places: FxHashMap::default() }
    }

    fn place(&self, setting: &str) -> Span {
        self.places.get(setting).copied().unwrap_or(self.abi.span)
    }
}

const SIGNS: [(&str, bool); 2] = [("signed", true), ("unsigned", false)];

impl Parser<'_> {
    pub fn abi_block(&mut self, span: Span) -> Result<()> {
        let mut draft = self.abi.take().unwrap_or_else(|| Draft::new(span));
        self.settings(
            |word| matches!(word, "define" | "address"),
            |parser| {
                let start = parser.peek().span;
                let setting = parser.keyword(&SETTINGS)?;
                parser.abi_setting(setting, &mut draft)?;
                draft.places.insert(setting, parser.since(start));
                Ok(())
            },
        )?;
        self.abi = Some(draft);
        Ok(())
    }

    fn abi_setting(&mut self, setting: &str, draft: &mut Draft) -> Result<()> {
        let abi = &mut draft.abi;
        let registers = |parser: &mut Self| if parser.at_end_of_entry() { Ok(Vec::new()) } else { parser.registers() };
        let width = |parser: &mut Self, least: Width| parser.number(&format!("the width of `{setting}`"), least..=128);
        match setting {
            "arguments" => abi.arguments = registers(self)?,
            "results" => abi.results = registers(self)?,
            "preserved" => abi.preserved = registers(self)?,
            "reserved" => abi.reserved = registers(self)?,
            "stack" => self.stack(draft)?,
            "link" => abi.link = Some(self.register()?),
            "frame" => abi.frame = Some(self.register()?),
            "status" => abi.status = Some(self.register()?),
            "result_address" => abi.result_address = Some(self.register()?),
            "fixed" => abi.fixed = self.fixed()?,
            "char" => abi.types.char_is_signed = self.choice(&SIGNS)?,
            "short" => abi.types.short = width(self, 16)?,
            "int" => abi.types.int = width(self, 16)?,
            "long" => abi.types.long = width(self, 32)?,
            "long_long" => abi.types.long_long = width(self, 64)?,
            "double" => abi.types.double = width(self, 32)?,
            "long_double" => abi.has_wider_long_double = self.choice(&[("double", false), ("wider", true)])?,
            "bit_fields" => abi.unnamed_bit_fields_align = self.choice(&[("named", false), ("all", true)])?,
            "pointer" => abi.types.pointer = width(self, 1)?,
            "wchar" => (abi.types.wchar_is_signed, abi.types.wchar) = (self.choice(&SIGNS)?, width(self, 8)?),
            "align" => abi.types.largest_alignment = self.alignment()?,
            "narrow" => {
                abi.narrow = self.choice(&[
                    ("garbage", Narrow::Garbage),
                    ("promoted", Narrow::Promoted),
                    ("extended", Narrow::Extended),
                    ("signed", Narrow::Signed),
                ])?;
            }
            "overflow" => {
                abi.overflow = self.choice(&[
                    ("whole", Overflow::Whole),
                    ("closed", Overflow::Closed),
                    ("split", Overflow::Split),
                ])?;
            }
            "pairs" => {
                abi.pairs =
                    self.choice(&[("any", Pairs::Any), ("even", Pairs::Even), ("even_variadic", Pairs::EvenVariadic)])?;
            }
            "aggregates" => {
                abi.aggregate_words =
                    if self.eat("any") { u32::MAX } else { self.number("the number of words", 0..=64)? };
                abi.references_large_aggregates = self.choice(&[("copied", false), ("referenced", true)])?;
            }
            "returned" => {
                (abi.returned_words, abi.returns_address) =
                    (self.number("the number of words", 0..=64)?, self.eat("address"))
            }
            "variadic" => {
                abi.variadic = self.choice(&[
                    ("stack", Variadic::Stack),
                    ("registers", Variadic::Registers),
                    ("offsets", Variadic::Offsets),
                    ("tops", Variadic::Tops),
                ])?;
            }
            "floats" => abi.floats = Some(self.float_abi(abi.floats.take())?),
            "address" => {
                let lines = match self.keyword(&["local", "imported", "thread"])? {
                    "local" => &mut abi.addresses.local,
                    "imported" => &mut abi.addresses.imported,
                    _ => &mut abi.addresses.thread,
                };
                *lines = self.list(Self::address_line)?;
            }
            "define" => {
                for (name, text) in self.list(Self::define)? {
                    abi.defines.retain(|(known, _)| *known != name);
                    abi.defines.push((name, text));
                }
            }
            _ => abi.triple = self.string()?,
        }
        Ok(())
    }

    fn fixed(&mut self) -> Result<Vec<(RegisterId, u128)>> {
        let mut named = FxHashSet::default();
        self.list(|parser| {
            let (start, register) = (parser.peek().span, parser.register()?);
            if !named.insert(register) {
                return error(parser.since(start), "this register is in the list twice");
            }
            parser.expect("=")?;
            Ok((register, parser.register_value(register)?))
        })
    }

    /// The holes are kept as they are written, for the back end to fill.
    fn address_line(&mut self) -> Result<String> {
        let text = |segment| match segment {
            Segment::Text(text) => text,
            Segment::Hole(name) => format!("{{{name}}}"),
        };
        Ok(self.template(|parser| parser.keyword(&["d", "t", "symbol"]))?.into_iter().map(text).collect())
    }

    fn define(&mut self) -> Result<(String, String)> {
        let name = self.name("the name of a macro")?.text.to_string();
        Ok((name, if self.eat("=") { self.string()? } else { "1".into() }))
    }

    fn alignment(&mut self) -> Result<u64> {
        let start = self.peek().span;
        match self.number("an alignment", 1..=4096u64)? {
            units if units.is_power_of_two() => Ok(units),
            units => error(self.since(start), format!("an alignment must be a power of two, not {units}")),
        }
    }

    fn stack(&mut self, draft: &mut Draft) -> Result<()> {
        let stack = &mut draft.abi.stack;
        stack.pointer = vec![self.register()?];
        while self.eat(":") {
            stack.pointer.insert(0, self.register()?);
        }
        let mut given = Vec::new();
        while !self.at_end_of_entry() {
            let (span, word) = (self.peek().span, self.keyword(&["down", "up", "empty", "full", "align", "always"])?);
            let rivals = [["down", "up"], ["empty", "full"]].into_iter().find(|pair| pair.contains(&word));
            if let Some(earlier) = rivals.unwrap_or([word; 2]).iter().find(|rival| given.contains(*rival)) {
                return error(span, format!("the stack already has `{earlier}`"));
            }
            given.push(word);
            match word {
                "always" => stack.is_always_aligned = true,
                "align" => stack.alignment = self.alignment()?,
                word @ ("down" | "up") => stack.grows_up = word == "up",
                word => draft.points_at_free_word = Some(word == "empty"),
            }
        }
        Ok(())
    }

    pub fn finish_abi(&self, mut draft: Draft) -> Result<Abi> {
        let (cpu, unit) = (&self.cpu, self.cpu.data_memory().unit);
        if !cpu.word.is_multiple_of(unit) {
            return error(
                draft.abi.span,
                format!("compiled code needs a word to be a whole number of {unit}-bit data units"),
            );
        }
        self.default_types(&mut draft.abi.types);
        self.check_types(&draft)?;
        let abi = &mut draft.abi;
        let Some(&first) = abi.arguments.first().or(abi.results.first()).filter(|_| !abi.results.is_empty()) else {
            return error(abi.span, "the ABI needs a register for `results`");
        };
        if abi.stack.pointer.is_empty() {
            return error(abi.span, "the ABI needs a stack, as in `stack sp down`");
        }
        let Some((file, _)) = cpu.files.iter().find(|(_, file)| file.number_of(first).is_some()) else {
            let problem = format!("`{}` is in no register file", cpu.registers[first].name);
            return Err(Diagnostic::error(abi.span, problem).note(
                "a CPU with few registers can keep the compiler's in memory: `registers cells: 8 = z0..z15 at 0x10`",
            ));
        };
        abi.file = file;
        if !draft.places.contains_key("returned") {
            abi.returned_words = abi.aggregate_words;
        }
        if abi.stack.alignment == 0 {
            abi.stack.alignment = abi.types.largest_alignment;
        }
        if draft.points_at_free_word.is_some_and(|free| free != abi.stack.grows_up) {
            abi.stack.bias = (cpu.word / unit).into();
        }
        if abi.triple.is_empty() {
            abi.triple = format!("{}-elf", cpu.name);
        }
        self.check_registers(&draft)?;
        Ok(draft.abi)
    }

    fn default_types(&self, types: &mut Types) {
        let (cpu, word, data) = (&self.cpu, self.cpu.word, self.cpu.data_memory());
        let fill = |width: &mut Width, default: Width| {
            *width = if *width == 0 { default } else { *width };
            *width
        };
        let short = fill(&mut types.short, 16u32.next_multiple_of(data.unit));
        // With an `int` of 64 bits there would be no type of 32.
        let int = fill(&mut types.int, if word == 64 && data.unit <= 32 { 32 } else { short.next_multiple_of(word) });
        let long = fill(&mut types.long, int.max(32u32.next_multiple_of(word)));
        fill(&mut types.long_long, long.max(64u32.next_multiple_of(word)));
        fill(&mut types.wchar, int);
        let pointer = fill(&mut types.pointer, data.address.next_multiple_of(word));
        types.code_pointer =
            if cpu.code == cpu.data { pointer } else { cpu.code_memory().address.next_multiple_of(word) };
        if types.largest_alignment == 0 {
            types.largest_alignment = 1 << (word / data.unit).trailing_zeros();
        }
    }

    fn check_types(&self, draft: &Draft) -> Result<()> {
        let (types, data) = (&draft.abi.types, self.cpu.data_memory());
        let integers =
            [("short", types.short), ("int", types.int), ("long", types.long), ("long_long", types.long_long)];
        for (name, width) in integers.into_iter().chain([("pointer", types.pointer), ("wchar", types.wchar)]) {
            if !width.is_multiple_of(data.unit) {
                return error(draft.place(name), format!("`{name}` must be a whole number of {}-bit units", data.unit));
            }
        }
        if let Some([(narrow, _), (wide, _)]) = integers.array_windows().find(|[first, second]| first.1 > second.1) {
            return error(draft.place(wide), format!("`{wide}` must be at least as wide as `{narrow}`"));
        }
        if ![32, 64].contains(&types.double) {
            return error(draft.place("double"), "`double` has 32 or 64 bits");
        }
        Ok(())
    }

    fn check_registers(&self, draft: &Draft) -> Result<()> {
        let (abi, registers) = (&draft.abi, &self.cpu.registers);
        let fixed: Vec<RegisterId> = abi.fixed.iter().map(|&(register, _)| register).collect();
        let (arguments, results) = (("arguments", &abi.arguments[..]), ("results", &abi.results[..]));
        let (preserved, reserved) = (("preserved", &abi.preserved[..]), ("reserved", &abi.reserved[..]));
        let (stack, link, fixed) =
            (("stack", &abi.stack.pointer[..]), ("link", abi.link.as_slice()), ("fixed", &fixed[..]));
        let (frame, address) = (("frame", abi.frame.as_slice()), ("result_address", abi.result_address.as_slice()));
        let status = ("status", abi.status.as_slice());
        for (setting, list) in [arguments, results, address, status, frame, preserved, stack, link] {
            for &register in list {
                let (name, file) = (&registers[register].name, &self.cpu.files[abi.file]);
                if matches!(registers[register].role, Role::Constant(_) | Role::Counter { .. }) {
                    return error(
                        draft.place(setting),
                        format!("`{name}` cannot hold a value, so it cannot be in `{setting}`"),
                    );
                } else if !["preserved", "stack", "link"].contains(&setting) && file.number_of(register).is_none() {
                    return error(
                        draft.place(setting),
                        format!("`{name}` is not in `{}`, where compiled code keeps values", file.name),
                    );
                }
            }
        }
        let passed = [arguments, results, address].into_iter();
        let clashes =
            passed.flat_map(|passed| [reserved, stack, link, fixed, frame, status].map(|other| (passed, other)));
        let sole = &[stack, link, frame, fixed, status];
        let among_sole =
            (0..sole.len()).flat_map(|index| sole[index + 1..].iter().map(move |&other| (sole[index], other)));
        for ((first, these), (second, those)) in
            clashes.chain(among_sole).chain([(results, preserved), (status, preserved)])
        {
            if let Some(&register) = these.iter().find(|register| those.contains(register)) {
                let problem = format!("`{}` cannot be in both `{first}` and `{second}`", registers[register].name);
                return Err(Diagnostic::error(draft.place(second), problem)
                    .note_at(draft.place(first), "the other use is here"));
            }
        }
        Ok(())
    }
}
