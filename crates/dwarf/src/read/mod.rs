//! A program's DWARF as a debugger wants it. What is damaged or not understood is left out.

mod entries;
mod types;

use std::ops::Range;
use std::path::{Path, PathBuf};

use cranelift_entity::{PrimaryMap, entity_impl};
use gimli::{EndianSlice, RunTimeEndian, UnitRef};
use isacc_cpu::Cpu;
use isacc_ir::debug::{Type, TypeId, Types};
use isacc_object::Program;

type Bytes<'a> = EndianSlice<'a, RunTimeEndian>;

#[derive(Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// As the compiler was given it.
    pub path: PathBuf,
    /// Where the compiler ran.
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// An index into [`Info::files`].
    pub file: usize,
    pub line: u32,
}

/// A run of code from one line.
#[derive(Clone, Debug)]
pub struct Line {
    pub addresses: Range<u64>,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);
entity_impl!(ScopeId, "scope");

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Function,
    /// With the place of the call.
    Inlined(Option<Place>),
    Block,
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub name: String,
    /// Of a function's result.
    pub result: TypeId,
    pub ranges: Vec<Range<u64>>,
    pub parent: Option<ScopeId>,
    pub children: Vec<ScopeId>,
    pub variables: Vec<Variable>,
    pub unit: usize,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub of: TypeId,
    pub location: Location,
    pub is_parameter: bool,
    pub is_external: bool,
    pub unit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Nowhere,
    Address(u64),
    /// At an offset from the canonical frame address, or at the address that is stored there.
    Frame {
        offset: i64,
        is_indirect: bool,
    },
}

pub struct Info {
    pub files: Vec<SourceFile>,
    /// In order of address.
    pub lines: Vec<Line>,
    /// Where each function's prologue ends, in order.
    pub bodies: Vec<u64>,
    pub scopes: PrimaryMap<ScopeId, Scope>,
    pub globals: Vec<Variable>,
    /// The first is `void`. Only a record or a function's parameters can lead back to a type.
    pub types: Types,
    /// The first type of each unit.
    pub first_types: Vec<TypeId>,
    functions: Vec<(Range<u64>, ScopeId)>,
}

impl Info {
    pub fn void() -> TypeId {
        TypeId::from_u32(0)
    }

    pub fn read(cpu: &Cpu, program: &Program) -> Info {
        let mut info = Info {
            files: Vec::new(),
            lines: Vec::new(),
            bodies: Vec::new(),
            scopes: PrimaryMap::new(),
            globals: Vec::new(),
            types: Types::from_iter([Type::Void]),
            first_types: Vec::new(),
            functions: Vec::new(),
        };
        let Ok(sections) = gimli::DwarfSections::load(|id| -> Result<Vec<u8>, std::convert::Infallible> {
            let section = program.sections.iter().find(|section| section.name == id.name());
            Ok(section
                .iter()
                .flat_map(|section| cpu.units_from_bytes(cpu.code, &section.bytes))
                .map(|unit| unit as u8)
                .collect())
        });
        let dwarf = sections.borrow(|bytes| Bytes::new(bytes, crate::byte_order(cpu)));
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            if let Ok(unit) = dwarf.unit(header) {
                let files = info.read_lines(unit.unit_ref(&dwarf));
                entries::read(cpu, &mut info, unit.unit_ref(&dwarf), &files);
            }
        }
        types::break_cycles(&mut info.types);
        info.lines.sort_by_key(|line| line.addresses.start);
        info.bodies.sort_unstable();
        info.functions.sort_by_key(|function| function.0.start);
        info
    }

    /// Gives the index in [`Info::files`] for each of the unit's numbers.
    fn read_lines(&mut self, unit: UnitRef<Bytes>) -> Vec<Option<usize>> {
        let Some(program) = unit.line_program.clone() else { return Vec::new() };
        let path = |text: Bytes| PathBuf::from(&*text.to_string_lossy());
        let (header, folder) = (program.header(), unit.comp_dir.map(path).unwrap_or_default());
        let mut file = |number| {
            let entry = header.file(number)?;
            let directory = entry
                .directory(header)
                .and_then(|text| unit.attr_string(text).ok())
                .filter(|_| entry.directory_index() > 0);
            let path = directory.map(path).unwrap_or_default().join(path(unit.attr_string(entry.path_name()).ok()?));
            let file = SourceFile { path, folder: folder.clone() };
            Some(self.files.iter().position(|known| *known == file).unwrap_or_else(|| {
                self.files.push(file);
                self.files.len() - 1
            }))
        };
        let files = Vec::from_iter((0..=header.file_names().len() as u64).map(&mut file));
        let (mut rows, mut open) = (program.rows(), None::<(u64, Place)>);
        while let Ok(Some((_, row))) = rows.next_row() {
            let file = files.get(row.file_index() as usize).copied().flatten().filter(|_| !row.end_sequence());
            let place = file.zip(row.line()).map(|(file, line)| Place { file, line: line.get() as u32 });
            if row.prologue_end() {
                self.bodies.push(row.address());
            }
            if place != open.map(|open| open.1) {
                let ended = std::mem::replace(&mut open, place.map(|place| (row.address(), place)));
                let line = ended.map(|(start, place)| Line { addresses: start..row.address(), place });
                self.lines.extend(line.filter(|line| !line.addresses.is_empty()));
            }
        }
        files
    }

    pub fn line_at(&self, address: u64) -> Option<&Line> {
        let before = &self.lines[..self.lines.partition_point(|line| line.addresses.start <= address)];
        before.last().filter(|line| line.addresses.contains(&address))
    }

    /// The innermost.
    pub fn scope_at(&self, address: u64) -> Option<ScopeId> {
        let before = &self.functions[..self.functions.partition_point(|function| function.0.start <= address)];
        let function = before.last().filter(|function| function.0.contains(&address))?.1;
        let holds = |child: &ScopeId| self.scopes[*child].ranges.iter().any(|range| range.contains(&address));
        std::iter::successors(Some(function), |&scope| self.scopes[scope].children.iter().copied().find(holds)).last()
    }

    /// A scope and those around it, up to its function or inlined call.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> + '_ {
        let outer =
            |&scope: &ScopeId| self.scopes[scope].parent.filter(|_| self.scopes[scope].kind == ScopeKind::Block);
        std::iter::successors(Some(scope), outer)
    }

    pub fn function_of(&self, scope: ScopeId) -> ScopeId {
        self.outwards(scope).last().unwrap_or(scope)
    }

    pub fn path(&self, place: Place) -> &Path {
        &self.files[place.file].path
    }
}
