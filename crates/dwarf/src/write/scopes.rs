//! Functions, with their blocks, inlined calls and variables. The code of a block is that whose source lies in it.

use std::collections::BTreeMap;
use std::ops::Range;

use gimli as dw;
use gimli::write::{AttributeValue, Expression, UnitEntryId};
use isacc_ir::debug::{Entity, Inlined, Type};
use isacc_ir::{Function, Linkage, Symbol};
use isacc_source::Span;

use super::lines::Row;
use super::{Stretch, Writer};

type Ranges = Vec<Range<u64>>;

fn extend(ranges: &mut Ranges, more: Range<u64>) {
    match ranges.last_mut() {
        Some(last) if last.end == more.start => last.end = more.end,
        _ => ranges.push(more),
    }
}

/// A span, and then that of each inlined call around it.
fn outwards(function: &Function, span: Span) -> impl Iterator<Item = Span> + '_ {
    std::iter::successors(Some(span), |&span| function.inlined_at(span).map(|inlined| inlined.call))
}

/// The entries of a function and its blocks.
struct Blocks {
    function: UnitEntryId,
    /// Outer ones first. A block that has no code has no entry.
    inner: Vec<(Span, Option<UnitEntryId>)>,
}

impl Blocks {
    fn new(function: UnitEntryId) -> Blocks {
        Blocks { function, inner: Vec::new() }
    }

    fn around(&self, span: Span) -> UnitEntryId {
        let mut holders = self.inner.iter().rev().filter(|(scope, _)| scope.holds(span));
        holders.find_map(|&(_, entry)| entry).unwrap_or(self.function)
    }

    fn of(&self, scope: Span) -> Option<UnitEntryId> {
        self.inner.iter().find(|&&(own, _)| own == scope).map_or(Some(self.function), |&(_, entry)| entry)
    }
}

impl<'a> Writer<'a> {
    pub(super) fn function(&mut self, stretch: &Stretch, symbol: &'a Symbol, rows: &[Row]) {
        let (Some(function), entity) = (symbol.function(), symbol.debug.as_deref()) else { return };
        let entry = self.subprogram(entity.map_or(&symbol.name, |entity| &entity.name), symbol.span, entity);
        if entity.map_or(symbol.linkage != Linkage::Internal, |entity| entity.is_external) {
            self.set(entry, dw::DW_AT_external, AttributeValue::FlagPresent);
        }
        self.set_ranges(entry, vec![stretch.range(&stretch.offsets)]);
        let mut base = Expression::new();
        base.op(dw::DW_OP_call_frame_cfa);
        self.set(entry, dw::DW_AT_frame_base, AttributeValue::Exprloc(base));

        let ends = rows.iter().skip(1).map(|row| row.0).chain([stretch.offsets.end]);
        let code = Vec::from_iter(
            rows.iter().zip(ends).filter(|(row, end)| row.0 < *end).map(|(row, end)| (row.0..end, row.1)),
        );
        let mut blocks = Blocks::new(entry);
        if let Some(entity) = entity {
            let own = Vec::from_iter(
                code.iter().map(|(range, span)| (range.clone(), outwards(function, *span).last().unwrap_or(*span))),
            );
            self.add_blocks(&mut blocks, stretch, entity, &own);
            self.variables(entity, &blocks, &self.frame_offsets(stretch, symbol));
        }
        self.inlined_calls(stretch, function, &blocks, &code);
    }

    fn inlined_calls(&mut self, stretch: &Stretch, function: &Function, blocks: &Blocks, code: &[(Range<u64>, Span)]) {
        let mut copies = BTreeMap::<u32, Ranges>::new();
        for (range, span) in code {
            outwards(function, *span).for_each(|span| extend(copies.entry(span.copy).or_default(), range.clone()));
        }
        // An inlined call is numbered after the one around it.
        let mut entries = BTreeMap::new();
        for (copy, ranges) in copies {
            let Some(inlined) = function.inlined_at(Span { copy, ..Span::NONE }) else { continue };
            let parent = entries.get(&inlined.call.copy).copied().unwrap_or_else(|| blocks.around(inlined.call));
            let entry = self.inlined_call(parent, inlined);
            self.set_ranges(entry, ranges.iter().map(|range| stretch.range(range)).collect());
            entries.insert(copy, entry);
        }
    }

    fn subprogram(&mut self, name: &str, span: Span, entity: Option<&'a Entity>) -> UnitEntryId {
        let entry = self.declare(self.unit.root(), dw::DW_TAG_subprogram, name, span);
        if let Some(entity) = entity
            && let Type::Function { result, .. } = entity.unit.types[entity.of]
        {
            self.set(entry, dw::DW_AT_prototyped, AttributeValue::FlagPresent);
            self.set_type(entry, &entity.unit, result);
        }
        entry
    }

    fn statics(&self, entity: &'a Entity) -> impl Iterator<Item = (&'a Symbol, &'a Entity)> + use<'a> {
        let is_inside =
            move |inner: &Entity| std::sync::Arc::ptr_eq(&inner.unit, &entity.unit) && entity.extent.holds(inner.scope);
        self.context.statics.iter().copied().filter(move |(_, inner)| is_inside(inner))
    }

    fn add_blocks(&mut self, blocks: &mut Blocks, stretch: &Stretch, entity: &'a Entity, code: &[(Range<u64>, Span)]) {
        let scopes =
            entity.locals.iter().map(|local| local.scope).chain(self.statics(entity).map(|(_, inner)| inner.scope));
        let mut scopes = Vec::from_iter(scopes.filter(|&scope| scope != Span::NONE && scope != entity.extent));
        scopes.sort_by_key(|scope| (scope.start, std::cmp::Reverse(scope.end)));
        scopes.dedup();
        for scope in scopes {
            let mut ranges = Ranges::new();
            code.iter()
                .filter(|(_, span)| scope.holds(*span))
                .for_each(|(range, _)| extend(&mut ranges, range.clone()));
            let entry = (!ranges.is_empty()).then(|| self.unit.add(blocks.around(scope), dw::DW_TAG_lexical_block));
            entry.inspect(|&entry| self.set_ranges(entry, ranges.iter().map(|range| stretch.range(range)).collect()));
            blocks.inner.push((scope, entry));
        }
    }

    /// The offset of each kept variable from the canonical frame address.
    fn frame_offsets(&self, stretch: &Stretch, symbol: &Symbol) -> BTreeMap<u32, i64> {
        let found = self.context.offsets.get(symbol.name.as_str()).zip(stretch.frames.as_ref());
        let Some((&(is_dynamic, offsets), frames)) = found else { return BTreeMap::new() };
        let base = frames.body[usize::from(is_dynamic)];
        offsets.iter().filter_map(|&(local, offset)| Some((local, base? + offset - frames.popped))).collect()
    }

    /// A variable that has no location is still named, so that it hides any other of its name.
    fn variables(&mut self, entity: &'a Entity, blocks: &Blocks, offsets: &BTreeMap<u32, i64>) {
        for (index, local) in (0..).zip(&entity.locals) {
            let Some(parent) = blocks.of(local.scope) else { continue };
            let tag = if local.is_parameter { dw::DW_TAG_formal_parameter } else { dw::DW_TAG_variable };
            let entry = self.declare(parent, tag, &local.name, local.span);
            self.set_type(entry, &entity.unit, local.of);
            if let Some(&offset) = offsets.get(&index) {
                let mut location = Expression::new();
                location.op_fbreg(offset);
                if local.is_indirect {
                    location.op_deref();
                }
                self.set(entry, dw::DW_AT_location, AttributeValue::Exprloc(location));
            }
        }
        for (symbol, inner) in self.statics(entity) {
            blocks.of(inner.scope).inspect(|&parent| self.global(parent, symbol, inner));
        }
    }

    fn inlined_call(&mut self, parent: UnitEntryId, inlined: &Inlined) -> UnitEntryId {
        let origin = self.inlined.get(&inlined.definition).copied().unwrap_or_else(|| {
            let entity = self.context.functions.get(&inlined.definition).copied();
            let origin = self.subprogram(&inlined.name, inlined.definition, entity);
            self.set(origin, dw::DW_AT_inline, AttributeValue::Inline(dw::DW_INL_inlined));
            entity.inspect(|entity| self.variables(entity, &Blocks::new(origin), &BTreeMap::new()));
            *self.inlined.entry(inlined.definition).or_insert(origin)
        });
        let entry = self.unit.add(parent, dw::DW_TAG_inlined_subroutine);
        self.set(entry, dw::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        self.set_place(entry, [dw::DW_AT_call_file, dw::DW_AT_call_line], inlined.call);
        entry
    }
}
