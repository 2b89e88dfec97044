//! The entries of one unit: functions, blocks and variables.

use gimli::{self as dw, AttributeValue, DebuggingInformationEntry, Operation, UnitOffset, UnitRef};
use isacc_cpu::Cpu;
use isacc_ir::debug::TypeId;
use rustc_hash::FxHashMap;

use super::{Bytes, Info, Location, Place, Scope, ScopeId, ScopeKind, Variable};

/// Entries nested deeper than this are left out.
const DEEPEST: isize = 1000;

pub struct Entries<'a> {
    pub cpu: &'a Cpu,
    unit: UnitRef<'a, Bytes<'a>>,
    pub all: Vec<DebuggingInformationEntry<Bytes<'a>>>,
    pub children: Vec<Vec<usize>>,
    by_offset: FxHashMap<UnitOffset, usize>,
    pub types: FxHashMap<usize, TypeId>,
}

pub fn read<'a>(cpu: &'a Cpu, info: &mut Info, unit: UnitRef<'a, Bytes<'a>>, files: &[Option<usize>]) {
    let (all, children, by_offset, types) = Default::default();
    let mut entries = Entries { cpu, unit, all, children, by_offset, types };
    let (mut cursor, mut parents) = (unit.entries(), Vec::<usize>::new());
    while let Ok(Some(entry)) = cursor.next_dfs() {
        let index = entries.all.len();
        if (0..DEEPEST).contains(&entry.depth()) {
            parents.truncate(entry.depth() as usize);
            parents.last().inspect(|&&parent| entries.children[parent].push(index));
            parents.push(index);
            entries.by_offset.insert(entry.offset(), index);
            entries.all.push(entry.clone());
            entries.children.push(Vec::new());
        }
    }
    let number = info.first_types.len();
    info.first_types.push(info.types.next_key());
    super::types::read(&mut entries, &mut info.types);
    for &child in entries.children.first().into_iter().flatten() {
        info.globals.extend(entries.variable(child, number, false));
        entries.scope(info, child, None, Walk { files, unit: number, is_canonical: false });
    }
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    files: &'a [Option<usize>],
    unit: usize,
    /// The function's frame base is the canonical frame address.
    is_canonical: bool,
}

impl<'a> Entries<'a> {
    fn referred(&self, index: usize, name: dw::DwAt) -> Option<usize> {
        let AttributeValue::UnitRef(offset) = self.all[index].attr_value(name)? else { return None };
        self.by_offset.get(&offset).copied()
    }

    fn origin(&self, index: usize) -> Option<usize> {
        self.referred(index, dw::DW_AT_abstract_origin).or_else(|| self.referred(index, dw::DW_AT_specification))
    }

    /// The entry itself, or else the declaration that it completes.
    fn holder(&self, index: usize, name: dw::DwAt) -> Option<usize> {
        std::iter::successors(Some(index), |&index| self.origin(index))
            .take(4)
            .find(|&index| self.all[index].has_attr(name))
    }

    pub fn name(&self, index: usize) -> Option<String> {
        let value = self.all[self.holder(index, dw::DW_AT_name)?].attr_value(dw::DW_AT_name)?;
        Some(self.unit.attr_string(value).ok()?.to_string_lossy().into())
    }

    pub fn number(&self, index: usize, name: dw::DwAt) -> Option<u64> {
        self.all[index].attr_value_raw(name)?.udata_value()
    }

    pub fn type_of(&self, index: usize) -> TypeId {
        let target = self.holder(index, dw::DW_AT_type).and_then(|holder| self.referred(holder, dw::DW_AT_type));
        target.and_then(|target| self.types.get(&target).copied()).unwrap_or(Info::void())
    }

    fn operations(&self, index: usize, name: dw::DwAt) -> Option<Vec<Operation<Bytes<'a>>>> {
        let mut operations = self.all[index].attr_value(name)?.exprloc_value()?.operations(self.unit.encoding());
        std::iter::from_fn(|| operations.next().transpose()).collect::<Result<_, _>>().ok()
    }

    fn variable(&self, index: usize, unit: usize, is_canonical: bool) -> Option<Variable> {
        let (entry, is_parameter) = (&self.all[index], self.all[index].tag() == dw::DW_TAG_formal_parameter);
        if !is_parameter && entry.tag() != dw::DW_TAG_variable || entry.has_attr(dw::DW_AT_declaration) {
            return None;
        }
        let dropped = isacc_bits::mask(u32::from(self.unit.encoding().address_size) * u8::BITS) as u64;
        let location = match self.operations(index, dw::DW_AT_location).unwrap_or_default()[..] {
            [Operation::Address { address }] if address != dropped => Location::Address(address),
            [Operation::FrameOffset { offset }] if is_canonical => Location::Frame { offset, is_indirect: false },
            [Operation::FrameOffset { offset }, Operation::Deref { .. }] if is_canonical => {
                Location::Frame { offset, is_indirect: true }
            }
            _ => Location::Nowhere,
        };
        let is_external = self.holder(index, dw::DW_AT_external).is_some();
        Some(Variable { name: self.name(index)?, of: self.type_of(index), location, is_parameter, is_external, unit })
    }

    fn scope(&self, info: &mut Info, index: usize, parent: Option<ScopeId>, mut walk: Walk) -> Option<()> {
        let call = || {
            let file = (*walk.files.get(self.number(index, dw::DW_AT_call_file)? as usize)?)?;
            Some(Place { file, line: self.number(index, dw::DW_AT_call_line)? as u32 })
        };
        let kind = match (self.all[index].tag(), parent) {
            (dw::DW_TAG_subprogram, None) => ScopeKind::Function,
            (dw::DW_TAG_inlined_subroutine, Some(_)) => ScopeKind::Inlined(call()),
            (dw::DW_TAG_lexical_block, Some(_)) => ScopeKind::Block,
            _ => return None,
        };
        let mut listed = self.unit.die_ranges(&self.all[index]).ok()?;
        let ranges = Vec::from_iter(std::iter::from_fn(|| listed.next().ok()?).map(|range| range.begin..range.end));
        ranges.first().filter(|first| !self.unit.header.is_tombstone_address(first.start))?;
        if kind == ScopeKind::Function {
            walk.is_canonical =
                matches!(self.operations(index, dw::DW_AT_frame_base).as_deref(), Some([Operation::CallFrameCFA]));
            info.functions.extend(ranges.iter().map(|range| (range.clone(), info.scopes.next_key())));
        }
        let variables_of = |index: usize| {
            self.children[index].iter().filter_map(|&child| self.variable(child, walk.unit, walk.is_canonical))
        };
        let mut variables = Vec::from_iter(variables_of(index));
        let own = variables.len();
        for inherited in self.origin(index).into_iter().flat_map(variables_of) {
            variables.extend(variables[..own].iter().all(|known| known.name != inherited.name).then_some(inherited));
        }
        let (name, result) = (self.name(index).unwrap_or_default(), self.type_of(index));
        let id = info.scopes.push(Scope {
            kind,
            name,
            result,
            ranges,
            parent,
            children: Vec::new(),
            variables,
            unit: walk.unit,
        });
        parent.inspect(|&parent| info.scopes[parent].children.push(id));
        self.children[index].iter().for_each(|&child| _ = self.scope(info, child, Some(id), walk));
        Some(())
    }
}
