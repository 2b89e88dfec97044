//! Decides which output section each piece goes in, and in what order.
//!
//! A piece that no pattern takes is an orphan. As in GNU ld, it joins the output section of its own name, or
//! else gets a new one after the section that it is most like.

use std::borrow::Cow;
use std::cmp::{Ordering, Reverse};

use cranelift_entity::SecondaryMap;
use isacc_object::SectionKind;
use isacc_source::Diagnostic;
use rustc_hash::FxHashMap;

use crate::layout::{merged_kind, priority};
use crate::resolve::{COMMON, PieceId, Resolved};
use crate::script::pattern::{Order, Selector, file_matches};
use crate::script::{Assignment, OutputRule, Script, Statement};
use crate::{Options, usage};

const DISCARD: &str = "/DISCARD/";

/// The kinds in their usual order, each with the section that its orphans follow.
const USUAL_ORDER: [(SectionKind, &str); 5] = [
    (SectionKind::Code, ".text"),
    (SectionKind::ReadOnly, ".rodata"),
    (SectionKind::Data, ".data"),
    (SectionKind::Zeroed, ".bss"),
    (SectionKind::Unloaded, ".comment"),
];

pub struct Planned<'a> {
    pub rule: Cow<'a, OutputRule>,
    pub kind: SectionKind,
    /// The pieces of each statement of the body, and then the orphans.
    pub pieces: Vec<Vec<PieceId>>,
}

pub enum Step<'a> {
    Statement(&'a Statement),
    Output(Box<Planned<'a>>),
}

pub fn plan<'a>(resolved: &Resolved, options: &Options, script: &'a Script) -> Result<Vec<Step<'a>>, Diagnostic> {
    let selectors: Vec<&Selector> = script.output_rules().flat_map(|rule| &rule.body).filter_map(selector).collect();
    check_named_files(resolved, &selectors)?;
    let mut matches = SecondaryMap::new();
    for (id, piece) in &resolved.pieces {
        let select = |(index, selector): (usize, &&'a Selector)| {
            Some((index, selector.select(resolved.object_name(id), piece.name)?))
        };
        matches[id] = selectors.iter().enumerate().find_map(select);
    }
    let used = usage::used(resolved, options, |id| matches[id].is_some_and(|(index, _)| selectors[index].keeps));
    let (mut selected, mut orphans) = (vec![Vec::new(); selectors.len()], Vec::new());
    for (id, _) in
        resolved.pieces.iter().filter(|&(id, piece)| used.contains(id) || piece.kind == SectionKind::Unloaded)
    {
        match matches[id] {
            Some((index, orders)) => selected[index].push((id, orders)),
            None => orphans.push(id),
        }
    }

    let mut selected = selected.into_iter();
    let mut steps = Vec::new();
    for statement in &script.statements {
        let Statement::Output(rule) = statement else {
            steps.push(Step::Statement(statement));
            continue;
        };
        let of = |statement| Some(sorted(resolved, selector(statement)?, selected.next()?));
        let pieces = rule.body.iter().map(of).map(Option::unwrap_or_default).chain([Vec::new()]).collect();
        if rule.name != DISCARD {
            steps.push(Step::Output(Box::new(Planned {
                rule: Cow::Borrowed(rule),
                kind: SectionKind::Unloaded,
                pieces,
            })));
        }
    }
    adopt(resolved, steps, orphans)
}

fn selector(statement: &Statement) -> Option<&Selector> {
    match statement {
        Statement::Inputs(selector) => Some(selector),
        _ => None,
    }
}

fn check_named_files(resolved: &Resolved, selectors: &[&Selector]) -> Result<(), Diagnostic> {
    let names = || resolved.objects.values().map(|chosen| chosen.object.name.as_str());
    for selector in selectors {
        if let Some(file) = selector.plain_file().filter(|file| !names().any(|name| file_matches(file, name))) {
            let error = Diagnostic::error(selector.span, format!("`{file}` is not among the inputs"));
            return Err(error.suggest(file, names()));
        }
    }
    Ok(())
}

/// The pieces of patterns that sort come before those of patterns that do not.
fn sorted(resolved: &Resolved, selector: &Selector, mut pieces: Vec<(PieceId, &[Order])>) -> Vec<PieceId> {
    pieces.sort_by(|&(first, orders), &(second, other_orders)| {
        let (one, other) = (&resolved.pieces[first], &resolved.pieces[second]);
        let compare = |order: &Order| match order {
            Order::Name => one.name.cmp(other.name),
            Order::Alignment => other.alignment.cmp(&one.alignment),
            Order::Priority => (priority(one.name), one.name).cmp(&(priority(other.name), other.name)),
        };
        let file = |piece| if selector.file.orders.is_empty() { "" } else { resolved.object_name(piece) };
        let by_orders = || orders.iter().map(compare).fold(Ordering::Equal, Ordering::then);
        (file(first), Reverse(orders)).cmp(&(file(second), Reverse(other_orders))).then_with(by_orders)
    });
    pieces.into_iter().map(|(id, _)| id).collect()
}

impl Planned<'_> {
    fn has_pieces(&self) -> bool {
        self.pieces.iter().any(|pieces| !pieces.is_empty())
    }

    fn settle_kind(&mut self, resolved: &Resolved) -> Result<(), Diagnostic> {
        let pieces = || self.pieces.iter().flatten().map(|&id| &resolved.pieces[id]);
        let has_data = self.rule.body.iter().any(|statement| matches!(statement, Statement::Data(..)));
        let by_name = USUAL_ORDER.iter().find(|(_, name)| *name == self.rule.name).map(|known| known.0);
        let kind = match merged_kind(pieces().map(|piece| piece.kind)) {
            Some(SectionKind::Zeroed) if has_data => SectionKind::Data,
            Some(SectionKind::Unloaded) | None if by_name == Some(SectionKind::Code) => SectionKind::Code,
            None if has_data => SectionKind::ReadOnly,
            Some(kind) => kind,
            // Such a section sets room aside, if it does anything.
            None => SectionKind::Zeroed,
        };
        let kind = self.rule.kind.unwrap_or(kind);
        let cpu = resolved.cpu;
        if let Some(stray) = pieces().find(|piece| piece.size > 0 && piece.kind.memory(cpu) != kind.memory(cpu)) {
            let [own, other] = [kind, stray.kind].map(|kind| &cpu.memories[kind.memory(cpu)].name);
            let message =
                format!("`{}` is in the memory `{own}`, and `{}` belongs in `{other}`", self.rule.name, stray.name);
            return Err(Diagnostic::error(self.rule.span, message));
        }
        self.kind = kind;
        Ok(())
    }
}

fn outputs<'a, 'b>(steps: &'b [Step<'a>]) -> impl DoubleEndedIterator<Item = (usize, &'b Planned<'a>)> {
    steps.iter().enumerate().filter_map(|(index, step)| match step {
        Step::Output(planned) => Some((index, &**planned)),
        Step::Statement(_) => None,
    })
}

fn adopt<'a>(
    resolved: &Resolved,
    mut steps: Vec<Step<'a>>,
    orphans: Vec<PieceId>,
) -> Result<Vec<Step<'a>>, Diagnostic> {
    let (mut names, mut by_name) = (Vec::new(), FxHashMap::<&str, Vec<PieceId>>::default());
    for id in orphans {
        let name = if resolved.pieces[id].name == COMMON { ".bss" } else { resolved.pieces[id].name };
        by_name.entry(name).or_insert_with(|| (names.push(name), Vec::new()).1).push(id);
    }
    for step in &mut steps {
        if let Step::Output(planned) = step {
            planned.pieces[planned.rule.body.len()] = by_name.remove(&*planned.rule.name).unwrap_or_default();
            planned.settle_kind(resolved)?;
        }
    }
    let homes = USUAL_ORDER.map(|(kind, _)| home(&steps, kind));
    let mut added = Vec::new();
    for (name, pieces) in names.into_iter().filter_map(|name| by_name.remove_entry(name)) {
        let rule = Cow::Owned(OutputRule { name: name.into(), ..OutputRule::default() });
        let mut planned = Planned { rule, kind: SectionKind::Unloaded, pieces: vec![pieces] };
        planned.settle_kind(resolved)?;
        let (position, neighbour) = homes[rank(planned.kind)];
        if let Some(Step::Output(neighbour)) = neighbour.map(|index| &steps[index]) {
            let rule = planned.rule.to_mut();
            (rule.region, rule.load_region) = (neighbour.rule.region.clone(), neighbour.rule.load_region.clone());
        }
        added.push(((position, rank(planned.kind)), Step::Output(Box::new(planned))));
    }
    added.extend(steps.into_iter().enumerate().map(|(index, step)| ((index, USUAL_ORDER.len()), step)));
    added.sort_by_key(|(key, _)| *key);
    Ok(added.into_iter().map(|(_, step)| step).collect())
}

fn rank(kind: SectionKind) -> usize {
    USUAL_ORDER.iter().position(|known| known.0 == kind).unwrap_or_default()
}

/// The step that orphans of a kind go before, and the section whose regions they take.
fn home(steps: &[Step], kind: SectionKind) -> (usize, Option<usize>) {
    if kind == SectionKind::Unloaded {
        return (steps.len(), None);
    }
    let named = outputs(steps).find(|(_, planned)| planned.rule.name == USUAL_ORDER[rank(kind)].1);
    let last = |test: &dyn Fn(usize) -> bool| {
        outputs(steps).rfind(|(_, planned)| planned.has_pieces() && test(rank(planned.kind)))
    };
    let after = named.or_else(|| last(&|other| other == rank(kind))).or_else(|| last(&|other| other < rank(kind)));
    let from = after.map_or(0, |(index, _)| index + 1);
    let Some((next, following)) = outputs(steps).find(|&(index, _)| index >= from) else {
        return (steps.len(), after.map(|(index, _)| index));
    };
    // A move of the location counter is taken to belong to the next section, unless it is the script's first.
    let moves_counter =
        |&index: &usize| matches!(steps[index], Step::Statement(Statement::Assign(Assignment { symbol: None, .. })));
    let first_move = (from..next).filter(moves_counter).nth(usize::from(after.is_none()));
    let position = first_move.filter(|_| following.kind != SectionKind::Unloaded).unwrap_or(next);
    (position, Some(after.map_or(next, |(index, _)| index)))
}
