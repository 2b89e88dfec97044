//! Decision trees.

use cranelift_entity::EntityRef;
use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::{Converted, Converter, Words};
use crate::builtin::STRING_EQUAL;
use crate::flow::*;
use crate::layout::{Form, Variant};
use crate::tree::*;
use crate::types::{Substitution, TypeId};

/// One way to an arm: an open block, and the values of the arm's variables.
pub(super) type Arrival = (BlockId, Vec<Words>);

struct Walk {
    places: FxHashMap<Place, (Words, TypeId)>,
    arrivals: Vec<Vec<Arrival>>,
    span: Span,
}

impl<'a> Converter<'a, '_> {
    /// Evaluates the subject and tests it. Gives the ways to each arm.
    pub(super) fn decide(&mut self, case: &'a Case, span: Span) -> Converted<Vec<Vec<Arrival>>> {
        let places = FxHashMap::from_iter([(0, (self.value(&case.subject)?, case.subject.type_id))]);
        let mut walk = Walk { places, arrivals: vec![Vec::new(); case.arms.len()], span };
        case.decision.iter().try_for_each(|decision| self.decision(decision, &mut walk))?;
        Ok(walk.arrivals)
    }

    /// Joins the ways to an arm, and binds its variables. Only those that differ between the ways are passed.
    pub(super) fn enter_arm(&mut self, arm: &Arm, arrivals: &[Arrival], span: Span) -> Converted<()> {
        let (join, mut passed) = (self.new_block(), Vec::new());
        for (index, &variable) in arm.variables.iter().enumerate() {
            match arrivals.first().filter(|(_, first)| arrivals.iter().all(|(_, other)| other[index] == first[index])) {
                Some((_, values)) => _ = self.values.insert(variable, values[index].clone()),
                None => {
                    self.receive(join, variable)?;
                    passed.push(index);
                }
            }
        }
        for (block, values) in arrivals {
            self.block = *block;
            self.end(Transfer::Jump(join), passed.iter().flat_map(|&index| &values[index]).copied().collect(), span);
        }
        self.block = join;
        Ok(())
    }

    fn decision(&mut self, decision: &Decision, walk: &mut Walk) -> Converted<()> {
        let (place, branches, otherwise) = match decision {
            Decision::Test { place, branches, otherwise } => (place, branches, otherwise),
            Decision::Arm(arm, places) => {
                walk.arrivals[*arm]
                    .push((self.block, places.iter().map(|place| walk.places[place].0.clone()).collect()));
                return Ok(());
            }
        };
        let (words, type_id) = walk.places[place].clone();
        let blocks = self.test(&words, type_id, branches, otherwise.is_some(), walk.span)?;
        for (branch, &block) in branches.iter().zip(&blocks) {
            self.block = block;
            if let Test::Constructor(id) = branch.test {
                let fields = self.fields(id, &words, type_id, walk.span)?;
                walk.places.extend(branch.fields.iter().copied().zip(fields));
            }
            self.decision(&branch.next, walk)?;
        }
        otherwise.iter().try_for_each(|otherwise| {
            self.block = blocks[branches.len()];
            self.decision(otherwise, walk)
        })
    }

    /// Gives a block for each branch, and then one for other values if there are any.
    fn test(
        &mut self,
        words: &[Atom],
        type_id: TypeId,
        branches: &[Branch],
        has_others: bool,
        span: Span,
    ) -> Converted<Vec<BlockId>> {
        let (mut numbers, mut blocks, mut data) = (Vec::new(), Vec::new(), None);
        for branch in branches {
            match &branch.test {
                Test::Literal(Literal::Integer(number)) => numbers.push(*number),
                Test::Literal(text) => {
                    let operands = vec![words[0], self.literal(text, span)];
                    let is_equal = self.emit(Operation::Runtime(STRING_EQUAL), operands, &[Class::Plain], span)[0];
                    let ways = self.switch(is_equal, &[0], span);
                    blocks.push(ways[1]);
                    self.block = ways[0];
                }
                Test::Constructor(id) => {
                    data = Some(id.data);
                    numbers.push(id.index as i128);
                }
            }
        }
        if let Some(data) = data.filter(|_| !self.layouts.is_flat(type_id)) {
            let variants = self.variants(type_id, data, span)?;
            return Ok(self.test_boxed(words[0], &variants, &numbers, has_others, span));
        }
        // A flat type with one constructor has no tag, and needs none.
        blocks.extend(self.choose(|_| words[0], &numbers, has_others, span));
        Ok(blocks)
    }

    /// Like `switch`, but the last number is not tested if no other can occur.
    fn choose(
        &mut self,
        word: impl FnOnce(&mut Self) -> Atom,
        numbers: &[i128],
        has_others: bool,
        span: Span,
    ) -> Vec<BlockId> {
        match &numbers[..numbers.len().saturating_sub((!has_others).into())] {
            [] => vec![self.block],
            tested => {
                let word = word(self);
                self.switch(word, tested, span)
            }
        }
    }

    fn test_boxed(
        &mut self,
        object: Atom,
        variants: &[Variant],
        indices: &[i128],
        has_others: bool,
        span: Span,
    ) -> Vec<BlockId> {
        let kind =
            |variant: &Variant| if let Form::Boxed(kind) = variant.form { Some(kind.index() as i128) } else { None };
        let tested = Vec::from_iter(indices.iter().map(|&index| kind(&variants[index as usize])));
        let kinds = Vec::from_iter(tested.iter().copied().flatten());
        let boxed = variants.iter().filter_map(kind).count();
        let targets = Vec::from_iter((0..indices.len() + usize::from(has_others)).map(|_| self.new_block()));
        let target =
            |kind: Option<i128>| targets[tested.iter().position(|&other| other == kind).unwrap_or(indices.len())];
        let mut ways = Vec::new();
        if boxed < variants.len() {
            let blocks = self.switch(object, &[0], span);
            ways.push((blocks[0], target(None)));
            self.block = blocks[1];
        }
        let kind_of = |converter: &mut Self| converter.emit(Operation::KindOf, vec![object], &[Class::Plain], span)[0];
        for (index, block) in self.choose(kind_of, &kinds, kinds.len() < boxed, span).into_iter().enumerate() {
            ways.push((block, kinds.get(index).map_or_else(|| targets[indices.len()], |&kind| target(Some(kind)))));
        }
        for (block, target) in ways {
            self.block = block;
            self.end(Transfer::Jump(target), Vec::new(), span);
        }
        targets
    }

    /// The fields of a value whose constructor is known, with their types.
    fn fields(
        &mut self,
        id: ConstructorId,
        whole: &[Atom],
        type_id: TypeId,
        span: Span,
    ) -> Converted<Vec<(Words, TypeId)>> {
        let variant = &self.variants(type_id, id.data, span)?[id.index];
        let words = match variant.form {
            Form::Boxed(kind) if !self.flow.kinds[kind].fields.is_empty() => self.unpack(kind, whole[0], span),
            Form::Flat(_, ref places) => places.iter().map(|&place| whole[place]).collect(),
            _ => Vec::new(),
        };
        let (declarations, types) = (self.layouts.declarations, &mut self.layouts.types);
        let parameters = declarations.data[id.data].parameters.iter().copied();
        let (given, mut words) =
            (Substitution::from_iter(parameters.zip(types.arguments(type_id).to_vec())), words.into_iter());
        let fields = variant.widths.iter().zip(&declarations.constructor(id).fields);
        Ok(fields.map(|(&width, &field)| (words.by_ref().take(width).collect(), types.ground(field, &given))).collect())
    }

    pub(super) fn unpack(&mut self, kind: KindId, object: Atom, span: Span) -> Words {
        self.emit(Operation::Unpack(kind), vec![object], &self.flow.kinds[kind].fields.clone(), span)
    }
}
