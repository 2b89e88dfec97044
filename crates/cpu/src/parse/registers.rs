//! Registers, their files, and the names for parts of them.

use isacc_bits::{Width, mask};
use isacc_source::{Diagnostic, Span};

use super::lexer::{Kind, Token};
use super::names::{Meaning, Rest, Scope, View};
use super::tree::Shape;
use super::{Parser, Result, error, limit};
use crate::{Member, Memory, Register, RegisterFile, RegisterFileId, RegisterId, Role};

/// A name such as `r12`, as its text before the last number, that number, and its text after.
fn numbered(name: &str) -> Option<(&str, u32, &str)> {
    let end = name.rfind(|character: char| character.is_ascii_digit())? + 1;
    let start = name[..end].trim_end_matches(|character: char| character.is_ascii_digit()).len();
    Some((&name[..start], name[start..end].parse().ok()?, &name[end..]))
}

impl Parser<'_> {
    fn add_register(&mut self, name: &Token, width: Width, role: Role) -> Result<RegisterId> {
        let register = self.cpu.registers.push(Register {
            name: name.text.to_string(),
            width,
            role,
            reset: 0,
            clears: None,
            span: name.span,
        });
        self.declare(name, Meaning::Register(register, None)).map(|()| register)
    }

    /// A constant that fits a register, signed or not.
    pub fn register_value(&mut self, register: RegisterId) -> Result<u128> {
        let width = self.cpu.registers[register].width;
        Ok(self.number("the value", -(1 << (width - 1))..=mask(width) as i128)? as u128 & mask(width))
    }

    pub fn flags(&mut self) -> Result<()> {
        self.register_names()?.iter().try_for_each(|name| self.add_register(name, 1, Role::Plain).map(drop))
    }

    pub fn single_register(&mut self) -> Result<()> {
        let names = self.register_names()?;
        self.expect(":")?;
        let width = self.number("the width of a register", 1..=64)?;
        let registers: Vec<_> =
            names.iter().map(|name| self.add_register(name, width, Role::Plain)).collect::<Result<_>>()?;
        let reset = if self.eat("=") { self.register_value(registers[0])? } else { 0 };
        registers.iter().for_each(|&register| self.cpu.registers[register].reset = reset);
        Ok(())
    }

    /// A name, or a string for one such as `$t0`.
    fn register_name(&mut self) -> Result<Token> {
        let first = self.peek().clone();
        if first.kind != Kind::Quote {
            return self.name("the name of a register");
        }
        match self.string()? {
            text if text.is_empty() || text.contains(char::is_whitespace) => {
                error(self.since(first.span), "a register's name is one word")
            }
            text => Ok(Token { kind: Kind::Name, text: text.into(), span: self.since(first.span), spaced: true }),
        }
    }

    /// One name, or a range such as `r0..r7`.
    pub fn register_range(&mut self) -> Result<Vec<Token>> {
        let first = self.register_name()?;
        if !self.eat("..") {
            return Ok(vec![first]);
        }
        let last = self.register_name()?;
        let span = first.span.to(last.span);
        match (numbered(&first.text), numbered(&last.text)) {
            (Some((before, from, after)), Some((same_before, to, same_after)))
                if (before, after) == (same_before, same_after) =>
            {
                if from.abs_diff(to) as usize >= limit::REGISTERS {
                    return error(span, format!("a file may have at most {} registers", limit::REGISTERS));
                }
                self.spend(from.abs_diff(to) as usize, span)?;
                let name = |step: u32| format!("{before}{}{after}", if from <= to { from + step } else { from - step });
                if name(0) != *first.text || name(from.abs_diff(to)) != *last.text {
                    return error(span, "the numbers of a range cannot have zeros in front");
                }
                Ok((0..=from.abs_diff(to))
                    .map(|step| Token { text: name(step).into(), span, ..first.clone() })
                    .collect())
            }
            _ => error(span, "the ends of a range must differ only in a number, as in `r0..r7`"),
        }
    }

    fn register_names(&mut self) -> Result<Vec<Token>> {
        let names = self.list(Self::register_range)?.concat();
        match names.get(limit::REGISTERS) {
            Some(extra) => error(extra.span, format!("a file may have at most {} registers", limit::REGISTERS)),
            None => Ok(names),
        }
    }

    pub fn resolve_register(&self, name: &Token) -> Result<(RegisterId, Option<View>)> {
        match self.find(&name.text, &Scope::default()) {
            Some(Meaning::Register(register, view)) => Ok((register, view)),
            Some(other) => other.is_not(&name.text, name.span, "a register"),
            None => Err(self.unknown("register", &name.text, name.span, &Scope::default(), &[])),
        }
    }

    pub fn resolve_file(&self, name: &Token) -> Result<RegisterFileId> {
        match self.look_up(&name.text, name.span, &Scope::default())? {
            Meaning::File(file) => Ok(file),
            other => other.is_not(&name.text, name.span, "a register file"),
        }
    }

    pub fn register(&mut self) -> Result<RegisterId> {
        let name = self.register_name()?;
        self.whole_register(&name)
    }

    /// Where a whole register is meant, its low part may stand for it, but no other.
    fn whole_register(&self, name: &Token) -> Result<RegisterId> {
        match self.resolve_register(name)? {
            (register, Some(View { low: 1.., .. })) => {
                let whole = &self.cpu.registers[register].name;
                error(name.span, format!("`{}` is an upper part of `{whole}`, but a register is needed", name.text))
            }
            (register, _) => Ok(register),
        }
    }

    /// A list of registers that exist, each named once.
    pub fn registers(&mut self) -> Result<Vec<RegisterId>> {
        let mut registers = Vec::new();
        for name in self.register_names()? {
            let register = self.whole_register(&name)?;
            if registers.contains(&register) {
                return error(name.span, format!("`{}` is in this list twice", name.text));
            }
            registers.push(register);
        }
        Ok(registers)
    }

    /// The width of the whole registers of a file.
    pub fn file_width(&self, file: RegisterFileId) -> Width {
        self.cpu.registers[self.cpu.files[file].members[0].register].width
    }

    pub fn check_nameable(&self, file: RegisterFileId, span: Span) -> Result<()> {
        let file = &self.cpu.files[file];
        match file.members.iter().any(|member| matches!(self.cpu.registers[member.register].role, Role::InMemory(_))) {
            true => error(span, format!("`{}` holds cells of memory, which only `abi` may name", file.name)),
            false => Ok(()),
        }
    }

    /// Checks that one effect can serve whichever register of a file a number picks.
    pub fn check_uniform(&self, file: RegisterFileId, span: Span) -> Result<()> {
        if self.mixed.contains(&file) {
            let problem = format!("`{}` names different parts of its registers", self.cpu.files[file].name);
            return Err(Diagnostic::error(span, problem).note("use a form with a file for each part, or a list"));
        }
        self.check_nameable(file, span)
    }

    /// The part of its register that a member of a file names.
    pub fn view_of(&self, member: &Member) -> Option<View> {
        member.names.iter().find_map(|name| match self.names.get(name.as_str()) {
            Some((Meaning::Register(_, view), _)) => *view,
            _ => None,
        })
    }

    pub fn file(&mut self) -> Result<()> {
        let name = self.name("the name of the register file")?;
        let width = self.eat(":").then(|| self.number("the width of a register", 1..=64)).transpose()?;
        self.expect("=")?;
        let names = self.register_names()?;
        let names: Vec<(u32, Token)> = (0..).zip(names).filter(|(_, name)| !name.is("_")).collect();
        let Some(&(highest, _)) = names.last() else { return error(name.span, "a register file needs a register") };
        let (members, mut view) = match width {
            None => self.existing_members(&names)?,
            Some(width) if self.eat("of") => self.partial_members(&names, width)?,
            Some(width) => (self.new_members(&names, width)?, None),
        };
        let is_mixed = width.is_none() && members.iter().any(|member| self.view_of(member) != view);
        let bits = u32::BITS - highest.leading_zeros();
        let id = self.cpu.files.push(RegisterFile { name: name.text.to_string(), bits, members, span: name.span });
        self.declare(&name, Meaning::File(id))?;
        if self.continues_with("{") {
            let adds = |word: &str| !matches!(word, "bits" | "write" | "clears");
            self.settings(adds, |parser| parser.file_setting(id, view.as_mut().filter(|_| width.is_some())))?;
        }
        if is_mixed {
            self.mixed.push(id);
            return Ok(());
        }
        self.views[id] = view;
        for name in self.cpu.files[id].members.iter().flat_map(|member| &member.names) {
            if let Some((Meaning::Register(_, own), _)) = self.names.get_mut(name.as_str()) {
                *own = view;
            }
        }
        Ok(())
    }

    fn new_members(&mut self, names: &[(u32, Token)], width: Width) -> Result<Vec<Member>> {
        let count = u64::from(names[names.len() - 1].0) + 1;
        let cells = self.eat("at").then(|| self.cells(count, width)).transpose()?;
        let member = |(number, name): &(u32, Token)| {
            let role = cells.map_or(Role::Plain, |(start, stride)| Role::InMemory(start + stride * u64::from(*number)));
            Ok(Member {
                register: self.add_register(name, width, role)?,
                number: *number,
                names: vec![name.text.to_string()],
                prefixed: None,
            })
        };
        names.iter().map(member).collect()
    }

    /// The address of the first of some registers in memory, and the units of each.
    fn cells(&mut self, count: u64, width: Width) -> Result<(u64, u64)> {
        let span = self.peek().span;
        self.require_machine(span)?;
        let Memory { unit, size, .. } = *self.cpu.data_memory();
        let needed = u128::from(width / unit) * u128::from(count);
        if !width.is_multiple_of(unit) || needed > size {
            return error(span, format!("registers in memory must be whole {unit}-bit units, and fit in it"));
        }
        let start = self.number("the address", 0..=size - needed)?;
        self.spend(self.cpu.registers.len() / 16, span)?;
        let overlaps = |other: &&Register| {
            let Role::InMemory(address) = other.role else { return false };
            u128::from(address) < start + needed && start < u128::from(address) + u128::from(other.width / unit)
        };
        match self.cpu.registers.values().find(overlaps) {
            Some(other) => error(self.since(span), format!("these registers lie over `{}`", other.name)),
            None => Ok((start as u64, (width / unit).into())),
        }
    }

    fn existing_members(&mut self, names: &[(u32, Token)]) -> Result<(Vec<Member>, Option<View>)> {
        let hint =
            |problem: Diagnostic| problem.note("to declare new registers, give their width: `registers NAME: 16 = …`");
        let (first, view) = self.resolve_register(&names[0].1).map_err(hint)?;
        let mut members = Vec::new();
        for (number, name) in names {
            let (register, own) = self.resolve_register(name)?;
            let widths = |register, view: Option<View>| (self.cpu.registers[register].width, view.map(|it| it.width));
            if widths(register, own) != widths(first, view) {
                return error(name.span, format!("`{}` differs in width from `{}`", name.text, names[0].1.text));
            }
            self.spend(self.cpu.registers.len() / 16, name.span)?;
            let mut earlier = self.cpu.files.values().flat_map(|file| &file.members);
            let earlier = earlier
                .find(|member| member.register == register && member.names.iter().any(|known| **known == *name.text));
            let names = earlier.map_or_else(|| vec![name.text.to_string()], |member| member.names.clone());
            let prefixed = earlier.and_then(|member| member.prefixed);
            members.push(Member { register, number: *number, names, prefixed });
        }
        Ok((members, view))
    }

    fn partial_members(&mut self, names: &[(u32, Token)], width: Width) -> Result<(Vec<Member>, Option<View>)> {
        let (term, scope) = (self.term()?, Scope::default());
        let base = term.children.first().filter(|_| matches!(term.shape, Shape::Slice | Shape::Index));
        let Some(Meaning::File(base)) = base.map(|base| self.meaning(base, &scope)).transpose()?.flatten() else {
            return error(term.span, "expected bits of a register file, as in `x[31:0]`");
        };
        self.check_uniform(base, term.span)?;
        let outer = self.views[base].unwrap_or(View { low: 0, width: self.file_width(base), rest: Rest::Keep });
        let (low, taken) = self.bit_range(&term, &scope, outer.width)?;
        if taken != width {
            return error(term.span, format!("these are {taken} bits, but the registers are declared with {width}"));
        }
        let view = Some(View { low: outer.low + low, width, rest: Rest::Keep });
        let mut members = Vec::new();
        for (number, name) in names {
            let Some(&Member { register, .. }) = self.cpu.files[base].numbered(*number) else {
                return error(
                    name.span,
                    format!(
                        "`{}` has no register {number} for `{}` to be part of",
                        self.cpu.files[base].name, name.text
                    ),
                );
            };
            self.declare(name, Meaning::Register(register, view))?;
            members.push(Member { register, number: *number, names: vec![name.text.to_string()], prefixed: None });
        }
        Ok((members, view))
    }

    fn file_setting(&mut self, file: RegisterFileId, view: Option<&mut View>) -> Result<()> {
        let span = self.peek().span;
        match self.keyword(&[
            "alias",
            "zero",
            "constant",
            "counter",
            "reset",
            "bits",
            "write",
            "clears",
            "prefixed",
            "unprefixed",
        ])? {
            setting @ ("prefixed" | "unprefixed") => {
                for name in self.register_names()? {
                    let index = self.member(file, &name)?;
                    self.cpu.files[file].members[index].prefixed = Some(setting == "prefixed");
                }
            }
            "alias" => drop(self.list(|parser| parser.alias(file))?),
            "bits" => {
                self.cpu.files[file].bits = self.number("the width of a number", self.cpu.files[file].bits..=32)?
            }
            "clears" => self.clears(file)?,
            "write" => {
                let Some(view) = view else {
                    return error(span, "`write` is for a file that is declared `of` another");
                };
                view.rest = self.choice(&[("zero", Rest::Zero), ("sign", Rest::Sign), ("keep", Rest::Keep)])?;
            }
            setting => drop(self.list(|parser| parser.role(file, setting))?),
        }
        Ok(())
    }

    fn clears(&mut self, file: RegisterFileId) -> Result<()> {
        let name = self.name("the name of a register file")?;
        let cleared = self.resolve_file(&name)?;
        let (files, registers) = (&self.cpu.files, &mut self.cpu.registers);
        for member in &files[file].members {
            let partner = files[cleared].numbered(member.number).map(|partner| partner.register);
            let is_apart =
                |&other: &RegisterId| registers[other].role == Role::Plain && files[file].number_of(other).is_none();
            let Some(partner) = partner.filter(is_apart) else {
                return error(name.span, format!("`{}` has no plain register {} of its own", name.text, member.number));
            };
            registers[member.register].clears = Some(partner);
        }
        Ok(())
    }

    fn member(&self, file: RegisterFileId, name: &Token) -> Result<usize> {
        let ((register, _), file) = (self.resolve_register(name)?, &self.cpu.files[file]);
        let index = file.members.iter().position(|member| member.register == register);
        index.ok_or_else(|| Diagnostic::error(name.span, format!("`{}` is not in `{}`", name.text, file.name)))
    }

    fn role(&mut self, file: RegisterFileId, setting: &str) -> Result<()> {
        let name = self.register_name()?;
        let register = self.cpu.files[file].members[self.member(file, &name)?].register;
        if self.cpu.registers[register].role != Role::Plain || self.resolve_register(&name)?.1.is_some() {
            return error(name.span, format!("`{}` is not a whole, plain register, so this cannot apply", name.text));
        }
        if setting != "zero" {
            self.expect("=")?;
        }
        self.cpu.registers[register].role = match setting {
            "zero" => Role::Constant(0),
            "constant" => Role::Constant(self.register_value(register)?),
            "counter" => {
                let from_next = self.choice(&[("pc", false), ("next", true)])?;
                let has_offset = self.eat("+") || self.peek().is("-");
                Role::Counter { from_next, offset: if has_offset { self.number("the offset", -256..=256)? } else { 0 } }
            }
            _ => {
                self.cpu.registers[register].reset = self.register_value(register)?;
                Role::Plain
            }
        };
        Ok(())
    }

    fn alias(&mut self, file: RegisterFileId) -> Result<()> {
        let aliases = self.register_range()?;
        self.expect("=")?;
        let originals = self.register_range()?;
        if aliases.len() != originals.len() {
            return error(
                self.since(aliases[0].span),
                format!("there are {} names for {} registers", aliases.len(), originals.len()),
            );
        }
        for (alias, original) in aliases.iter().zip(&originals) {
            let (index, (_, view)) = (self.member(file, original)?, self.resolve_register(original)?);
            let Member { register, names, .. } = &mut self.cpu.files[file].members[index];
            let (register, is_first) = (*register, names.len() == 1);
            if is_first && self.cpu.registers[register].name == names[0] {
                self.cpu.registers[register].name = alias.text.to_string();
            }
            names.insert(if is_first { 0 } else { names.len() }, alias.text.to_string());
            // The program counter may be called `pc` in assembly; in effects that name keeps its meaning.
            if !alias.is("pc") {
                self.declare(alias, Meaning::Register(register, view))?;
            }
        }
        Ok(())
    }
}
