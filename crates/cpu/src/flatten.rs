//! Making flat rules: one alternative is chosen for each form, and its syntax, bits and effect
//! are spliced in. Only the combinations that somebody asks for are ever made.

use std::sync::{Arc, PoisonError, RwLock};

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    Arithmetic, Cpu, Effect, Expression, ExpressionKind, Field, FormId, Formula, LocalId, OperandId, OperandKind,
    Piece, Place, Prefix, Rule, RuleId, Statement, SyntaxPiece,
};

/// The flat rules made so far, by a rule followed by its choices: with their optional words, and without.
#[derive(Debug, Default)]
pub struct FlatRules([RwLock<Made>; 2]);

type Made = FxHashMap<Box<[RuleId]>, Arc<Rule>>;

/// A copy starts empty, because the copy of the description may then be changed.
impl Clone for FlatRules {
    fn clone(&self) -> FlatRules {
        FlatRules::default()
    }
}

impl Rule {
    /// The word that the syntax starts with; empty if it starts with an operand.
    pub fn mnemonic(&self) -> &str {
        SyntaxPiece::mnemonic(&self.syntax)
    }

    /// The operands that are forms.
    pub fn forms(&self) -> impl Iterator<Item = (OperandId, FormId)> + '_ {
        self.operands.iter().filter_map(|(id, operand)| match operand.kind {
            OperandKind::Form(form) => Some((id, form)),
            _ => None,
        })
    }
}

impl SyntaxPiece {
    pub fn mnemonic(syntax: &[SyntaxPiece]) -> &str {
        match syntax.first() {
            Some(SyntaxPiece::Text(text)) => text.split_whitespace().next().unwrap_or(""),
            _ => "",
        }
    }
}

impl Cpu {
    /// The flat rule for one alternative of each form operand, given in preorder. Its operands
    /// are the leaves, in the order of the syntax. Equal requests give the same `Arc`.
    pub fn flatten(&self, rule: RuleId, choices: &[RuleId]) -> Arc<Rule> {
        self.remembered(rule, choices, false)
    }

    /// The same without its optional word, if it has one that can take its default value.
    pub fn flatten_unprefixed(&self, rule: RuleId, choices: &[RuleId]) -> Option<Arc<Rule>> {
        let is_optional = self.rules[rule].prefix != Prefix::None;
        is_optional.then(|| self.remembered(rule, choices, true)).filter(|flat| flat.prefix == Prefix::Dropped)
    }

    fn remembered(&self, rule: RuleId, choices: &[RuleId], drops_prefix: bool) -> Arc<Rule> {
        let key: SmallVec<[RuleId; 8]> = std::iter::once(rule).chain(choices.iter().copied()).collect();
        let made = &self.flattened.0[usize::from(drops_prefix)];
        if let Some(flat) = made.read().unwrap_or_else(PoisonError::into_inner).get(&key[..]) {
            return flat.clone();
        }
        let flat = Arc::new(self.splice(rule, choices, drops_prefix));
        made.write().unwrap_or_else(PoisonError::into_inner).entry(key[..].into()).or_insert(flat).clone()
    }

    /// What a compiler sees of an instruction: every flat rule that is not a variant, made as the iterator reaches it.
    pub fn flat_rules(&self, rule: RuleId) -> impl Iterator<Item = Arc<Rule>> + '_ {
        self.choices_among(rule, |rule| !rule.is_variant).map(move |choices| self.flatten(rule, &choices))
    }

    /// Every list of choices that [`Cpu::flatten`] takes for a rule. The last choice varies fastest.
    pub fn choices(&self, rule: RuleId) -> impl Iterator<Item = Vec<RuleId>> + '_ {
        self.choices_among(rule, |_| true)
    }

    fn choices_among(&self, rule: RuleId, wanted: fn(&Rule) -> bool) -> impl Iterator<Item = Vec<RuleId>> + '_ {
        let complete = move |mut picks: Vec<Pick>| {
            self.pick_the_rest(rule, wanted, &mut picks, &mut 0);
            picks
        };
        let advance = move |picks: &Vec<Pick>| {
            let mut following = picks.iter().map(|pick| self.pick(pick.form, pick.index + 1, wanted)).enumerate().rev();
            let (last, pick) = following.find_map(|(position, pick)| Some((position, pick?)))?;
            Some(complete([&picks[..last], &[pick]].concat()))
        };
        std::iter::successors(wanted(&self.rules[rule]).then(|| complete(Vec::new())), advance)
            .map(|picks| picks.iter().map(|pick| self.forms[pick.form].alternatives[pick.index]).collect())
    }

    /// The first wanted alternative from an index on.
    fn pick(&self, form: FormId, from: usize, wanted: fn(&Rule) -> bool) -> Option<Pick> {
        let alternatives = &self.forms[form].alternatives;
        (from..alternatives.len())
            .find(|&index| wanted(&self.rules[alternatives[index]]))
            .map(|index| Pick { form, index })
    }

    /// One list of choices for a rule. `index` picks among so many alternatives.
    pub fn choose(&self, rule: RuleId, index: &mut dyn FnMut(usize) -> usize) -> Vec<RuleId> {
        let mut choices = Vec::new();
        for (_, form) in self.rules[rule].forms() {
            let alternatives = &self.forms[form].alternatives;
            let alternative = alternatives[index(alternatives.len())];
            choices.push(alternative);
            choices.extend(self.choose(alternative, index));
        }
        choices
    }

    fn pick_the_rest(&self, rule: RuleId, wanted: fn(&Rule) -> bool, picks: &mut Vec<Pick>, position: &mut usize) {
        for (_, form) in self.rules[rule].forms() {
            if *position == picks.len() {
                picks.push(self.pick(form, 0, wanted).expect("a form has an alternative that is not a variant"));
            }
            let alternative = self.forms[form].alternatives[picks[*position].index];
            *position += 1;
            self.pick_the_rest(alternative, wanted, picks, position);
        }
    }

    fn splice(&self, rule: RuleId, choices: &[RuleId], drops_prefix: bool) -> Rule {
        let (origin, rule) = (std::iter::once(rule).chain(choices.iter().copied()).collect(), &self.rules[rule]);
        let mut flat = Rule {
            effect: rule.effect.as_ref().map(|_| Effect::default()),
            delay: rule.delay,
            documentation: rule.documentation.clone(),
            origin,
            ..Rule::empty(rule.span)
        };
        let root = Node::new(self, rule, &mut choices.iter(), &mut flat);
        for word in 0..rule.encoding.words.len() {
            let mut pieces = Vec::new();
            root.word(word, &mut pieces);
            if let Prefix::Optional(optional, default) = rule.prefix
                && optional == word
            {
                flat.prefix = Prefix::Optional(flat.encoding.words.len(), default);
                if drops_prefix && fixed_bits(&pieces) == Some(default) {
                    flat.prefix = Prefix::Dropped;
                    continue;
                }
            }
            flat.encoding.words.extend((!pieces.is_empty()).then_some(pieces));
        }
        let next = Formula::Pc.with(Arithmetic::Add, self.length(&flat).into());
        for field in &mut flat.encoding.fields {
            field.formula = field.formula.rewrite(&mut |part| (*part == Formula::Next).then(|| next.clone()));
        }
        if let Some(effect) = &mut flat.effect {
            root.run(&mut effect.statements);
        }
        flat
    }
}

/// A word's value when its registers' bits are zero; `None` if it holds a number operand.
fn fixed_bits(pieces: &[Piece]) -> Option<u128> {
    pieces.iter().try_fold(0, |bits: u128, piece| match *piece {
        Piece::Field { .. } => None,
        Piece::Fixed { value, width } => Some(bits.unbounded_shl(width) | value),
        _ => Some(bits.unbounded_shl(piece.width())),
    })
}

#[derive(Clone, Copy)]
struct Pick {
    form: FormId,
    index: usize,
}

/// A rule in the tree of choices, and where its operands, fields and locals went in the flat rule.
struct Node<'a> {
    rule: &'a Rule,
    operands: PrimaryMap<OperandId, Slot<'a>>,
    first_field: usize,
    first_local: usize,
}

enum Slot<'a> {
    Leaf(OperandId),
    Form(Node<'a>),
}

impl<'a> Node<'a> {
    fn new(cpu: &'a Cpu, rule: &'a Rule, choices: &mut std::slice::Iter<RuleId>, flat: &mut Rule) -> Node<'a> {
        let mut operands = PrimaryMap::new();
        for piece in &rule.syntax {
            match (piece, flat.syntax.last_mut()) {
                (SyntaxPiece::Text(text), Some(SyntaxPiece::Text(last))) => *last += text,
                (SyntaxPiece::Text(_), _) => flat.syntax.push(piece.clone()),
                (SyntaxPiece::Operand(id), _) if matches!(rule.operands[*id].kind, OperandKind::Form(_)) => {
                    let choice = *choices.next().expect("a choice for each form");
                    operands.push(Slot::Form(Node::new(cpu, &cpu.rules[choice], choices, flat)));
                }
                (SyntaxPiece::Operand(id), _) => {
                    let leaf = flat.operands.push(rule.operands[*id].clone());
                    flat.syntax.push(SyntaxPiece::Operand(leaf));
                    operands.push(Slot::Leaf(leaf));
                }
            }
        }
        let first_local = flat.effect.as_ref().map_or(0, |effect| effect.locals.len());
        let node = Node { rule, operands, first_field: flat.encoding.fields.len(), first_local };
        flat.cycles += rule.cycles;
        flat.is_variant |= rule.is_variant;
        flat.encoding.fields.extend(rule.encoding.fields.iter().map(|field| {
            let operand = node.leaf(field.operand);
            Field { operand, formula: field.formula.of(&Formula::Operand(operand)), size: field.size }
        }));
        if let (Some(whole), Some(effect)) = (&mut flat.effect, &rule.effect) {
            whole.locals.extend(effect.locals.values().copied());
        }
        node
    }

    fn leaf(&self, operand: OperandId) -> OperandId {
        match self.operands[operand] {
            Slot::Leaf(leaf) => leaf,
            Slot::Form(_) => unreachable!("checking lets a form stand only for its parts and its value"),
        }
    }

    /// The chosen alternative, if the place is a form operand.
    fn form(&self, place: &Place) -> Option<(&Node<'a>, &'a Effect)> {
        let Place::Operand(operand) = place else { return None };
        let Slot::Form(node) = &self.operands[*operand] else { return None };
        Some((node, node.rule.effect.as_ref()?))
    }

    fn word(&self, word: usize, pieces: &mut Vec<Piece>) {
        for &piece in &self.rule.encoding.words[word] {
            match piece {
                Piece::Register { operand, low, width } => {
                    pieces.push(Piece::Register { operand: self.leaf(operand), low, width });
                }
                Piece::Field { field, low, width } => {
                    pieces.push(Piece::Field { field: self.first_field + field, low, width });
                }
                Piece::Part { operand, part } if let Slot::Form(node) = &self.operands[operand] => {
                    node.word(part, pieces);
                }
                _ => pieces.push(piece),
            }
        }
    }

    /// Appends the effects of the forms, and then this rule's own.
    fn run(&self, list: &mut Vec<Statement>) {
        for slot in self.operands.values() {
            if let Slot::Form(node) = slot {
                node.run(list);
            }
        }
        if let Some(effect) = &self.rule.effect {
            list.extend(self.statements(&effect.statements));
        }
    }

    fn statements(&self, statements: &[Statement]) -> Vec<Statement> {
        let mut list = Vec::new();
        for statement in statements {
            match statement {
                Statement::Assign(place, value) => self.assign(place, self.expression(value), &mut list),
                Statement::If { condition, then, otherwise } => {
                    let condition = self.expression(condition);
                    Statement::push_if(&mut list, condition, self.statements(then), self.statements(otherwise));
                }
                Statement::Cycles(value) => list.push(Statement::Cycles(self.expression(value))),
                Statement::Skip | Statement::Halt | Statement::Trap(_) => list.push(statement.clone()),
            }
        }
        list
    }

    /// Assigns a value that is already in the flat rule's terms.
    fn assign(&self, place: &Place, value: Expression, list: &mut Vec<Statement>) {
        let Some((node, Effect { store: Some(store), .. })) = self.form(place) else {
            return list.push(Statement::Assign(self.place(place), value));
        };
        let local = node.place(&Place::Local(store.value));
        if let [Statement::Assign(place, stored)] = &store.statements[..] {
            let read = ExpressionKind::Read(local);
            let stored = node.expression(stored).rewrite(&mut |part| (part.kind == read).then(|| value.clone()));
            node.assign(place, stored, list);
        } else {
            list.push(Statement::Assign(local, value));
            list.extend(node.statements(&store.statements));
        }
    }

    fn place(&self, place: &Place) -> Place {
        match place {
            Place::Local(local) => Place::Local(LocalId::new(self.first_local + local.index())),
            Place::Operand(operand) => Place::Operand(self.leaf(*operand)),
            _ => place.with_index(|index| self.expression(index)),
        }
    }

    fn expression(&self, expression: &Expression) -> Expression {
        expression.rewrite(&mut |part| match &part.kind {
            ExpressionKind::Argument(operand) => {
                Some(Expression { kind: ExpressionKind::Argument(self.leaf(*operand)), width: part.width })
            }
            ExpressionKind::Read(place) => Some(match self.form(place) {
                Some((node, Effect { value: Some(value), .. })) => node.expression(value),
                _ => Expression::read(self.place(place), part.width),
            }),
            _ => None,
        })
    }
}
