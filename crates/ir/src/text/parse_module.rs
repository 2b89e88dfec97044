//! Parses a module. A first pass declares every symbol, so that uses may come before definitions.

use isacc_bits::{Endian, WIDEST};
use isacc_source::{Diagnostic, File};
use rustc_hash::FxHashMap;

use super::names::Scope;
use super::parse_function::parse_body;
use super::reader::{Reader, Result, Word};
use super::{INLININGS, LINKAGES, layout_widths};
use crate::*;

/// The most units of data that may be written out; zeros at the end are free.
const DATA_LIMIT: u64 = 1 << 28;

/// Parses the text form. The result has not been [verified](crate::verify).
pub fn parse(file: &File) -> std::result::Result<Module, Diagnostic> {
    let mut reader = Reader::new(file);
    reader.skip_blank_lines();
    let layout = if reader.accept("layout") { layout(&mut reader)? } else { DataLayout::ILP32 };
    let mut scope = Scope { module: Module::new(layout), names: FxHashMap::default() };
    scope.declare_all(reader)?;
    while !reader.peek.text.is_empty() {
        let span = reader.peek.span;
        if reader.accept("assembly") {
            scope.module.assembly.push(ModuleAssembly { text: reader.string()?, span });
        } else {
            scope.define(&mut reader)?;
        }
        reader.end_line()?;
    }
    Ok(scope.module)
}

fn layout(reader: &mut Reader) -> Result<DataLayout> {
    let mut layout = DataLayout::ILP32;
    while !reader.at_line_end() {
        let word = reader.next();
        match word.text {
            "align" => layout.largest_alignment = reader.number()?,
            "va_list" => layout.va_list_size = reader.number()?,
            "big_endian" => layout.endian = Endian::Big,
            "unsigned_char" => layout.char_is_signed = false,
            "unsigned_wchar" => layout.wchar_is_signed = false,
            _ => {
                let field = layout_widths(&mut layout).into_iter().find(|(name, _)| *name == word.text);
                let (name, width) = field.ok_or_else(|| word.expected("a field of the layout"))?;
                *width = reader.number()?;
                let widest = match name {
                    "unit" => 32,
                    "pointer" | "code_pointer" => 64,
                    _ => WIDEST,
                };
                if !(1..=widest).contains(width) {
                    return Err(word.error(format!("`{name}` must be from 1 to {widest} bits")));
                }
            }
        }
    }
    reader.end_line().map(|()| layout)
}

/// How a symbol's line starts.
struct Heading<'a> {
    linkage: Linkage,
    kind: &'a str,
    is_code: bool,
    name: Word<'a>,
}

fn heading<'a>(reader: &mut Reader<'a>) -> Result<Heading<'a>> {
    let linkage = reader.choice(&LINKAGES).unwrap_or(Linkage::External);
    let kind = reader.next();
    let is_code = match kind.text {
        "function" | "label" => true,
        "data" | "constant" => false,
        "declare" | "alias" => reader
            .choice(&[(true, "function"), (false, "data")])
            .ok_or_else(|| reader.peek.expected("`function` or `data`"))?,
        _ => return Err(kind.expected("`function`, `data`, `constant`, `declare`, `alias` or `label`")),
    };
    Ok(Heading { linkage, kind: kind.text, is_code, name: reader.next() })
}

impl Scope {
    fn declare_all(&mut self, mut reader: Reader) -> Result<()> {
        while !reader.peek.text.is_empty() {
            if reader.peek.text != "assembly" {
                let Heading { linkage, is_code, name: word, .. } = heading(&mut reader)?;
                let name = word.symbol_name()?;
                let id = self.module.symbols.push(Symbol { linkage, ..Symbol::declared(&name, is_code, word.span) });
                if self.names.insert(name, id).is_some() {
                    return Err(word.error(format!("`{}` is declared twice", word.text)));
                }
            }
            while !reader.at_line_end() {
                if reader.next().text == "{" {
                    while !matches!(reader.next().text, "}" | "") {}
                }
            }
            reader.skip_blank_lines();
        }
        Ok(())
    }

    fn define(&mut self, reader: &mut Reader) -> Result<()> {
        let Heading { kind, name, .. } = heading(reader)?;
        let id = self.symbol(name)?;
        let signature = (kind == "function").then(|| reader.signature(|reader| Ok(reader.next()))).transpose()?;
        let attributes = attributes(reader, &mut self.module.symbols[id])?;
        if !matches!(kind, "declare" | "function") {
            reader.expect("=")?;
        }
        self.module.symbols[id].definition = match (signature, kind) {
            (Some((signature, parameters)), _) => {
                let mut function = Function::new(signature);
                function.attributes = attributes;
                Definition::Function(Box::new(parse_body(reader, self, function, &parameters)?))
            }
            (_, "declare") => Definition::Declared,
            (_, "alias") => Definition::Alias(self.symbol(reader.next())?),
            (_, "label") => Definition::Label(self.symbol(reader.next())?),
            _ => {
                let mut data = Data { read_only: kind == "constant", ..Data::default() };
                reader.list(["[", "]"], |reader| self.data_item(reader, &mut data))?;
                Definition::Data(data)
            }
        };
        Ok(())
    }

    fn data_item(&self, reader: &mut Reader, data: &mut Data) -> Result<()> {
        let (layout, first) = (&self.module.layout, reader.peek);
        let too_large = || first.error(format!("data may have at most {DATA_LIMIT} units before its last zeros"));
        if let Some(count) = reader.labelled("zero")? {
            data.size = data.size.checked_add(count).ok_or_else(too_large)?;
            return Ok(());
        }
        if data.size > DATA_LIMIT {
            return Err(too_large());
        }
        data.units.resize(data.size as usize, 0);
        let value = reader.optional_type().unwrap_or(Type::Int(layout.unit));
        let (word, count) = (reader.next(), layout.size_of(value) as usize);
        if word.text.starts_with('@') {
            let addend = if reader.peek.text.starts_with(['+', '-']) { reader.number()? } else { 0 };
            data.addresses.push(DataAddress {
                offset: data.size,
                width: value.width(),
                symbol: self.symbol(word)?,
                addend,
            });
            data.units.resize(data.units.len() + count, 0);
        } else if let Some(bytes) = word.bytes() {
            data.units.extend(bytes.into_iter().map(u32::from));
        } else {
            data.units.extend(layout.split(word.constant(value)?, count));
        }
        data.size = data.units.len() as u64;
        Ok(())
    }
}

/// Sets the attributes of a symbol, and returns those that are a function's.
fn attributes(reader: &mut Reader, symbol: &mut Symbol) -> Result<Attributes> {
    let mut attributes = Attributes::default();
    while !reader.at_line_end() && !matches!(reader.peek.text, "{" | "=") {
        if let Some(inlining) = reader.choice(&INLININGS) {
            attributes.inlining = inlining;
            continue;
        }
        let word = reader.next();
        match word.text {
            "align" => symbol.alignment = reader.number()?,
            "section" => symbol.section = Some(reader.string()?),
            "used" => symbol.used = true,
            "thread_local" => symbol.thread_local = true,
            "naked" => attributes.naked = true,
            "interrupt" => attributes.interrupt = true,
            "cold" => attributes.cold = true,
            _ => return Err(word.expected("an attribute")),
        }
    }
    Ok(attributes)
}
