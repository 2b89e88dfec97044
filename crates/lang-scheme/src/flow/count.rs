//! Adds the statements that count references, so that each value is moved or released at its last use.
//!
//! A field is borrowed from its object for as long as that lives. So a local holds a count exactly when it is
//! live and nothing that it was unpacked from is, and the live set is all the state that blocks must agree on.
//! When an object dies, its live fields take over their counts. If it had no other owner that costs
//! nothing, and its block is kept for the next object of the same size.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use isacc_source::Span;

use super::{
    Atom, Block, BlockId, Callee, Class, Flow, Function, FunctionId, KindId, Local, ObjectKind, Operation, Spare,
    Statement, Transfer, atoms,
};

/// The most blocks that wait to be reused at one time.
const MOST_SPARES: usize = 6;

type Locals = BTreeSet<Local>;

pub fn insert(flow: &mut Flow) {
    let owned =
        |function: &Function| function.parameters().iter().map(|&local| function.locals[local].is_owned).collect();
    let takes: PrimaryMap<FunctionId, Vec<bool>> = flow.functions.values().map(owned).collect();
    for function in flow.functions.values_mut() {
        let mut counter = Counter {
            takes: &takes,
            kinds: &flow.kinds,
            function,
            parents: SecondaryMap::new(),
            children: SecondaryMap::new(),
            loans: SecondaryMap::new(),
            needs: SecondaryMap::new(),
            state: State::default(),
            output: Vec::new(),
            span: Span::NONE,
        };
        counter.relate();
        counter.look_ahead();
        counter.rewrite();
    }
}

/// What the code from some point on needs.
#[derive(Clone, Default)]
struct Needs {
    live: Locals,
    /// The sizes of the objects that it may make.
    sizes: BTreeSet<usize>,
}

#[derive(Clone, Default)]
struct State {
    live: Locals,
    /// The kind and the fields of the live objects that were unpacked on every path to here.
    unpacked: BTreeMap<Local, (KindId, Vec<Local>)>,
    spares: Vec<Spare>,
}

struct Counter<'a> {
    /// For each function, the parameters that it owns.
    takes: &'a PrimaryMap<FunctionId, Vec<bool>>,
    kinds: &'a PrimaryMap<KindId, ObjectKind>,
    function: &'a mut Function,
    parents: SecondaryMap<Local, Option<Local>>,
    children: SecondaryMap<Local, Vec<Local>>,
    /// What each object in the frame borrows, which must live as long as it does.
    loans: SecondaryMap<Local, Vec<Local>>,
    needs: SecondaryMap<BlockId, Needs>,
    state: State,
    output: Vec<Statement>,
    span: Span,
}

impl Counter<'_> {
    fn is_owned(&self, local: Local) -> bool {
        self.function.locals[local].is_owned
    }

    fn relate(&mut self) {
        for Statement { operation, operands, results, .. } in self.function.statements() {
            match (operation, &operands[..]) {
                (Operation::Unpack(_), &[Atom::Local(object)]) => {
                    results.iter().for_each(|&field| self.parents[field] = Some(object));
                    self.children[object].extend(results);
                }
                (Operation::Construct { .. }, _) if !self.is_owned(results[0]) => {
                    self.loans[results[0]] = self.uses(operands).into_iter().collect();
                }
                _ => {}
            }
        }
    }

    /// The owned locals that must be alive for these operands.
    fn uses<'b>(&self, operands: impl IntoIterator<Item = &'b Atom>) -> Locals {
        let locals = operands.into_iter().filter_map(|operand| operand.local());
        let with_loans = locals.flat_map(|local| self.loans[local].iter().copied().chain([local]));
        with_loans.filter(|&local| self.is_owned(local)).collect()
    }

    /// The size of the block that a statement allocates.
    fn allocates(&self, statement: &Statement) -> Option<usize> {
        let Operation::Construct { kind, .. } = statement.operation else { return None };
        self.is_owned(statement.results[0]).then(|| self.kinds[kind].size())
    }

    fn needs_after(&self, block: &Block) -> Needs {
        let mut needs = Needs::default();
        for successor in block.successors() {
            needs.live.extend(&self.needs[successor].live);
            needs.sizes.extend(&self.needs[successor].sizes);
        }
        needs
    }

    /// Walks a block backward. Gives its needs, and for each statement the locals that die there, and whether it
    /// is the last that allocates its size.
    fn walk_back(&self, block: &Block) -> (Needs, Vec<(Vec<Local>, bool)>) {
        let (mut needs, mut ends) = (self.needs_after(block), Vec::new());
        needs.live.extend(self.uses(&block.operands));
        for statement in block.statements.iter().rev() {
            let mut dying = statement.results.clone();
            dying.retain(|result| !needs.live.remove(result) && self.is_owned(*result));
            dying.extend(self.uses(&statement.operands).into_iter().filter(|&local| needs.live.insert(local)));
            ends.push((dying, self.allocates(statement).is_some_and(|size| needs.sizes.insert(size))));
        }
        ends.reverse();
        block.parameters.iter().for_each(|parameter| _ = needs.live.remove(parameter));
        (needs, ends)
    }

    fn look_ahead(&mut self) {
        for (id, block) in self.function.blocks.iter().rev() {
            self.needs[id] = self.walk_back(block).0;
        }
    }

    fn rewrite(&mut self) {
        let mut arrivals: SecondaryMap<BlockId, Vec<(BlockId, State)>> = SecondaryMap::new();
        for id in self.function.blocks.keys() {
            let mut block = std::mem::take(&mut self.function.blocks[id]);
            let (ends, mut sizes) = (self.walk_back(&block).1, self.needs[id].sizes.clone());
            self.span = block.statements.first().map_or(block.span, |statement| statement.span);
            self.state = self.meet(std::mem::take(&mut arrivals[id]));
            self.enter(id, &block, &sizes);
            for (statement, (dying, is_last_of_size)) in std::mem::take(&mut block.statements).into_iter().zip(ends) {
                if let Some(size) = self.allocates(&statement).filter(|_| is_last_of_size) {
                    sizes.remove(&size);
                }
                self.statement(statement, dying, &sizes);
            }
            self.span = block.span;
            self.discard_spares(&self.needs_after(&block).sizes);
            if !matches!(block.transfer, Transfer::Switch(..)) {
                let dying = &self.uses(&block.operands) - &self.needs_after(&block).live;
                let callee = block.transfer.callee();
                let taken =
                    (0..block.operands.len()).map(|index| callee.is_none_or(|callee| self.call_takes(callee, index)));
                self.hand_over(&block.operands, &Vec::from_iter(taken), &Vec::from_iter(dying));
            }
            block.successors().into_iter().for_each(|successor| arrivals[successor].push((id, self.state.clone())));
            self.function.blocks[id] = Block { statements: std::mem::take(&mut self.output), ..block };
        }
    }

    /// What holds on every way into a block. A spare block that only some bring is freed on those.
    fn meet(&mut self, arrivals: Vec<(BlockId, State)>) -> State {
        let mut state = arrivals.first().map(|(_, state)| state.clone()).unwrap_or_default();
        for (_, other) in arrivals.iter().skip(1) {
            state.unpacked.retain(|object, fields| other.unpacked.get(object) == Some(fields));
            state.spares.retain(|spare| other.spares.contains(spare));
        }
        for (from, other) in arrivals {
            other.spares.iter().filter(|spare| !state.spares.contains(spare)).for_each(|spare| self.discard(spare));
            self.function.blocks[from].statements.append(&mut self.output);
        }
        state
    }

    fn enter(&mut self, id: BlockId, block: &Block, sizes: &BTreeSet<usize>) {
        let mut dying = Vec::from_iter(self.state.live.difference(&self.needs[id].live).copied());
        let used = self.uses(block.statements.iter().flat_map(|statement| &statement.operands).chain(&block.operands));
        let later = self.needs_after(block).live;
        for &parameter in block.parameters.iter().filter(|&&parameter| self.function.locals[parameter].is_owned) {
            self.state.live.insert(parameter);
            dying.extend((!used.contains(&parameter) && !later.contains(&parameter)).then_some(parameter));
        }
        self.discard_spares(sizes);
        self.release(&dying, sizes);
    }

    fn emit(&mut self, operation: Operation, operand: Local, result: Option<Local>) {
        let (operands, results) = (atoms(&[operand]), Vec::from_iter(result));
        self.output.push(Statement { operation, operands, results, span: self.span });
    }

    fn discard_spares(&mut self, wanted: &BTreeSet<usize>) {
        let idle = self.state.spares.extract_if(.., |spare| !wanted.contains(&self.kinds[spare.kind].size()));
        Vec::from_iter(idle).iter().for_each(|spare| self.discard(spare));
    }

    fn discard(&mut self, spare: &Spare) {
        self.emit(Operation::Discard(self.kinds[spare.kind].size()), spare.block, None);
    }

    /// An operand past the parameters is the object with the hole.
    fn call_takes(&self, callee: Callee, index: usize) -> bool {
        match callee {
            Callee::Known(function) => self.takes[function].get(index).is_none_or(|&takes| takes),
            Callee::Unknown(_) => index > 0,
        }
    }

    fn statement(&mut self, mut statement: Statement, mut dying: Vec<Local>, sizes: &BTreeSet<usize>) {
        self.span = statement.span;
        let size = self.allocates(&statement);
        let takes = |index: usize| match statement.operation {
            Operation::Call(callee) => self.call_takes(callee, index),
            Operation::Runtime(routine) => routine.updates && index == 0,
            Operation::Construct { .. } => size.is_some(),
            Operation::Store(_) => true,
            _ => false,
        };
        self.hand_over(&statement.operands, &Vec::from_iter((0..statement.operands.len()).map(takes)), &dying);
        match (&mut statement.operation, &statement.operands[..]) {
            (Operation::Construct { reuses, .. }, fields) => {
                let fits = |spare: &Spare| Some(self.kinds[spare.kind].size()) == size;
                let unchanged = |spare: &Spare| spare.fields.iter().zip(fields).filter(|(old, new)| old == new).count();
                let fitting = self.state.spares.iter().enumerate().filter(|(_, spare)| fits(spare));
                let best = fitting.max_by_key(|(_, spare)| unchanged(spare));
                *reuses = best.map(|(index, _)| index).map(|index| self.state.spares.remove(index));
            }
            (Operation::Unpack(kind), &[Atom::Local(object)])
                if self.is_owned(object) && !self.kinds[*kind].is_in_ring =>
            {
                self.state.unpacked.insert(object, (*kind, statement.results.clone()));
            }
            _ => {}
        }
        self.state.live.extend(statement.results.iter().filter(|&&result| self.function.locals[result].is_owned));
        self.output.push(statement);
        dying.retain(|local| self.state.live.contains(local));
        self.discard_spares(sizes);
        self.release(&dying, sizes);
    }

    fn ancestors(&self, local: Local) -> impl Iterator<Item = Local> {
        std::iter::successors(self.parents[local], |&parent| self.parents[parent])
    }

    fn holds_count(&self, local: Local) -> bool {
        self.state.live.contains(&local) && !self.ancestors(local).any(|ancestor| self.state.live.contains(&ancestor))
    }

    /// The live locals that are borrowed straight from an object, or by way of dead ones.
    fn heirs(&self, object: Local) -> Vec<Local> {
        let (mut heirs, mut pending) = (Vec::new(), self.children[object].clone());
        while let Some(field) = pending.pop() {
            match self.state.live.contains(&field) {
                true => heirs.push(field),
                false => pending.extend(&self.children[field]),
            }
        }
        heirs
    }

    /// Gives a count to each operand that is `taken`: its own if it is `dying`, and otherwise a new one.
    fn hand_over(&mut self, operands: &[Atom], taken: &[bool], dying: &[Local]) {
        let with =
            |wanted: bool| operands.iter().zip(taken).filter(move |(_, taken)| **taken == wanted).map(|(atom, _)| atom);
        let lent = self.uses(with(false));
        let pinned = Locals::from_iter(lent.iter().flat_map(|&local| self.ancestors(local).chain([local])));
        let mut moved = Vec::new();
        for local in with(true).filter_map(|operand| operand.local()) {
            if dying.contains(&local) && self.holds_count(local) && !pinned.contains(&local) && !moved.contains(&local)
            {
                moved.push(local);
            } else if self.function.locals[local].class != Class::Plain {
                self.emit(Operation::Retain, local, None);
            }
        }
        // What dies without a count of its own needs no release, and must not become an heir.
        let loose = |&&local: &&Local| self.ancestors(local).any(|ancestor| moved.contains(&ancestor));
        for local in Vec::from_iter(dying.iter().filter(loose).chain(&moved)) {
            self.forget(*local);
        }
        for heir in Vec::from_iter(moved.iter().flat_map(|&object| self.heirs(object))) {
            self.emit(Operation::Retain, heir, None);
        }
    }

    fn forget(&mut self, local: Local) -> Option<(KindId, Vec<Local>)> {
        self.state.live.remove(&local);
        self.state.unpacked.remove(&local)
    }

    fn release(&mut self, dying: &[Local], sizes: &BTreeSet<usize>) {
        let holders = Vec::from_iter(dying.iter().map(|&local| self.holds_count(local)));
        let shapes = Vec::from_iter(dying.iter().map(|&local| self.forget(local)));
        for ((&object, shape), _) in dying.iter().zip(shapes).zip(holders).filter(|&(_, holds)| holds) {
            let (heirs, (kind, fields)) = (self.heirs(object), shape.unwrap_or_default());
            for &heir in heirs.iter().filter(|heir| !fields.contains(heir)) {
                self.emit(Operation::Retain, heir, None);
            }
            let (kept, size) =
                (Vec::from_iter(fields.iter().map(|field| heirs.contains(field))), self.kinds[kind].size());
            let is_wanted = !fields.is_empty() && sizes.contains(&size) && self.state.spares.len() < MOST_SPARES;
            let spare = is_wanted.then(|| self.function.local(Class::Plain));
            self.state.spares.extend(spare.map(|block| Spare { block, kind, fields: atoms(&fields) }));
            let is_worthwhile = is_wanted || kept.contains(&true);
            let operation = if is_worthwhile { Operation::Dismantle { kind, kept } } else { Operation::Release };
            self.emit(operation, object, spare);
        }
    }
}
