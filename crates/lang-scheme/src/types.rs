//! Types, and unification by levels.
//!
//! Each node remembers the place that gave rise to it, so that a mismatch can show where both sides came from.
//! Inference can make types of exponential size. Every walk therefore pays from one budget, and once that
//! is spent they all give up at once and [`Types::is_exhausted`] says so.

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

pub const DEEPEST_TYPE: usize = 1000;
const BUDGET: usize = 2_000_000;
const BUDGET_PER_BYTE: usize = 100;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(u32);
entity_impl!(TypeId);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DataId(u32);
entity_impl!(DataId);

/// The built-in data types, which are declared first.
impl DataId {
    pub const BOOL: DataId = DataId(0);
    pub const UNIT: DataId = DataId(1);
    pub const PAIR: DataId = DataId(2);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Head {
    Int,
    String,
    /// Its arguments are the parameters, then the result.
    Function,
    Data(DataId),
}

/// How many bindings are being inferred around the place where a type variable is known.
pub type Level = u32;
pub const GENERIC: Level = Level::MAX;

#[derive(Clone)]
enum Node {
    Variable(Level),
    Same(TypeId),
    Applied(Head, Vec<TypeId>),
}

pub enum Mismatch {
    /// The innermost parts that differ.
    Heads(TypeId, TypeId),
    Infinite,
}

/// The ground type of each generic variable.
pub type Substitution = FxHashMap<TypeId, TypeId>;

pub struct Types {
    nodes: PrimaryMap<TypeId, (Node, Span)>,
    /// Types without variables are made once, so they are equal when their ids are.
    ground: FxHashMap<(Head, Vec<TypeId>), TypeId>,
    budget: usize,
}

impl Types {
    pub fn new(source_length: usize) -> Types {
        let budget = BUDGET + source_length.saturating_mul(BUDGET_PER_BYTE);
        Types { nodes: PrimaryMap::new(), ground: FxHashMap::default(), budget }
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget == 0
    }

    /// Pays for one step of a walk; false if it must stop.
    fn step(&mut self, depth: usize) -> bool {
        self.budget = if depth > DEEPEST_TYPE { 0 } else { self.budget.saturating_sub(1) };
        !self.is_exhausted()
    }

    pub fn variable(&mut self, level: Level) -> TypeId {
        self.nodes.push((Node::Variable(level), Span::NONE))
    }

    pub fn apply(&mut self, head: Head, arguments: Vec<TypeId>, origin: Span) -> TypeId {
        self.nodes.push((Node::Applied(head, arguments), origin))
    }

    /// The node that stands for all that were unified with this one.
    pub fn find(&self, mut id: TypeId) -> TypeId {
        while let Node::Same(next) = self.nodes[id].0 {
            id = next;
        }
        id
    }

    /// Like `find`, and shortens the way for the next time.
    fn settle(&mut self, mut id: TypeId) -> TypeId {
        let root = self.find(id);
        while let Node::Same(next) = &mut self.nodes[id].0 {
            id = std::mem::replace(next, root);
        }
        root
    }

    /// `None` for a variable.
    pub fn head(&self, id: TypeId) -> Option<Head> {
        if let Node::Applied(head, _) = self.nodes[self.find(id)].0 { Some(head) } else { None }
    }

    pub fn arguments(&self, id: TypeId) -> &[TypeId] {
        if let Node::Applied(_, arguments) = &self.nodes[self.find(id)].0 { arguments } else { &[] }
    }

    /// The parameters and the result of a function type.
    pub fn signature(&self, id: TypeId) -> (Vec<TypeId>, TypeId) {
        self.arguments(id).split_last().map_or((Vec::new(), id), |(&result, parameters)| (parameters.into(), result))
    }

    pub fn origin(&self, id: TypeId) -> Span {
        self.nodes[self.find(id)].1
    }

    /// The distinct nodes of a type.
    pub fn parts(&mut self, id: TypeId) -> Vec<TypeId> {
        let (mut seen, mut parts, mut pending) = (FxHashSet::default(), Vec::new(), vec![(id, 0)]);
        while let Some((next, depth)) = pending.pop().filter(|&(_, depth)| self.step(depth)) {
            let next = self.settle(next);
            if seen.insert(next) {
                parts.push(next);
                pending.extend(self.arguments(next).iter().map(|&argument| (argument, depth + 1)));
            }
        }
        parts
    }

    /// Gives the variables deeper than `above` another level, and tells whether there were any.
    pub fn move_variables(&mut self, id: TypeId, above: Level, to: Level) -> bool {
        let mut found = false;
        for part in self.parts(id) {
            if let Node::Variable(level) = &mut self.nodes[part].0
                && *level > above
            {
                (*level, found) = (to, true);
            }
        }
        found
    }

    pub fn unify(&mut self, first: TypeId, second: TypeId) -> Result<(), Mismatch> {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![(first, second)]);
        while let Some((first, second)) = pending.pop().filter(|_| self.step(0)) {
            let (first, second) = (self.settle(first), self.settle(second));
            match (&self.nodes[first].0, &self.nodes[second].0) {
                _ if first == second => {}
                (&Node::Variable(level), _) => self.bind(first, level, second)?,
                (_, &Node::Variable(level)) => self.bind(second, level, first)?,
                (Node::Applied(head, left), Node::Applied(other, right))
                    if head == other && left.len() == right.len() =>
                {
                    if !left.is_empty() && seen.insert((first, second)) {
                        pending.extend(left.iter().copied().zip(right.iter().copied()).rev());
                    }
                }
                _ => return Err(Mismatch::Heads(first, second)),
            }
        }
        Ok(())
    }

    fn bind(&mut self, variable: TypeId, level: Level, to: TypeId) -> Result<(), Mismatch> {
        if self.parts(to).contains(&variable) {
            return Err(Mismatch::Infinite);
        }
        self.move_variables(to, level, level);
        if !self.is_exhausted() {
            self.nodes[variable].0 = Node::Same(to);
        }
        Ok(())
    }

    /// A copy with fresh variables for the generic ones. `copies` holds what was copied so far.
    pub fn instantiate(&mut self, id: TypeId, level: Level, copies: &mut Substitution) -> TypeId {
        self.rebuild(id, 0, copies, &|types, id, node| match node {
            Node::Variable(GENERIC) => types.variable(level),
            Node::Applied(head, arguments) if !arguments.is_empty() => types.apply(head, arguments, types.origin(id)),
            _ => id,
        })
    }

    /// The ground type for a type. A variable that nothing constrains has no values, and becomes `Unit`.
    pub fn ground(&mut self, id: TypeId, substitution: &Substitution) -> TypeId {
        self.rebuild(id, 0, &mut Substitution::default(), &|types, id, node| match node {
            Node::Applied(head, arguments) => types.intern(head, arguments),
            _ => substitution.get(&id).copied().unwrap_or_else(|| types.intern(Head::Data(DataId::UNIT), Vec::new())),
        })
    }

    fn intern(&mut self, head: Head, arguments: Vec<TypeId>) -> TypeId {
        let node = (Node::Applied(head, arguments.clone()), Span::NONE);
        *self.ground.entry((head, arguments)).or_insert_with(|| self.nodes.push(node))
    }

    /// Maps a type from the leaves up. `make` sees each node once, with its arguments mapped.
    fn rebuild(
        &mut self,
        id: TypeId,
        depth: usize,
        made: &mut Substitution,
        make: &impl Fn(&mut Types, TypeId, Node) -> TypeId,
    ) -> TypeId {
        let id = self.settle(id);
        if let Some(known) = made.get(&id).copied().or_else(|| (!self.step(depth)).then_some(id)) {
            return known;
        }
        let mut node = self.nodes[id].0.clone();
        if let Node::Applied(_, arguments) = &mut node {
            arguments.iter_mut().for_each(|argument| *argument = self.rebuild(*argument, depth + 1, made, make));
        }
        let result = make(self, id, node);
        made.insert(id, result);
        result
    }

    /// What each variable of `generic` stands for in `ground`, which is an instance of it.
    pub fn matching(&mut self, generic: TypeId, ground: TypeId) -> Vec<(TypeId, TypeId)> {
        let (mut seen, mut found, mut pending) = (FxHashSet::default(), Vec::new(), vec![(generic, ground)]);
        while let Some((generic, ground)) = pending.pop().filter(|_| self.step(0)) {
            let generic = self.settle(generic);
            if seen.insert(generic) {
                found.extend(self.head(generic).is_none().then_some((generic, ground)));
                pending.extend(self.arguments(generic).iter().copied().zip(self.arguments(ground).iter().copied()));
            }
        }
        found
    }
}
