//! Turns the patterns of a `case` into a decision tree, which tests each part of the subject at most once.
//!
//! The same walk checks them: a path that runs out of arms spells a value that is not covered, and
//! an arm that no path ends in is never chosen.

use isacc_source::{Diagnostic, Diagnostics, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::tree::*;

/// A decision tree can be exponential in the size of its patterns.
const MOST_WORK: usize = 2_000_000;
const MOST_NODES: usize = 50_000;
const DEEPEST_TREE: usize = 2000;

pub fn decide_all(program: &mut Program, diagnostics: &mut Diagnostics) {
    for expression in program.steps.iter_mut().flat_map(Step::expressions_mut) {
        decide_within(expression, &program.declarations, diagnostics);
    }
}

fn decide_within(expression: &mut Expression, declarations: &Declarations, diagnostics: &mut Diagnostics) {
    if let Kind::Case(case) = &mut expression.kind {
        let rows = case.arms.iter().enumerate().map(|(index, arm)| {
            Row { arm: index, tests: Vec::new(), places: vec![0; arm.variables.len()] }.with([(0, &*arm.pattern)], 0)
        });
        let mut builder = Builder {
            declarations,
            span: expression.span,
            path: Vec::new(),
            is_chosen: vec![false; case.arms.len()],
            places: 1,
            nodes: 0,
            work: 0,
        };
        match builder.decide(rows.collect()) {
            Ok(decision) => {
                for (arm, _) in case.arms.iter().zip(builder.is_chosen).filter(|(_, is_chosen)| !is_chosen) {
                    let message = "this pattern is never reached: those before it cover all that it matches";
                    diagnostics.push(Diagnostic::warning(arm.pattern.span, message));
                }
                case.decision = Some(decision.into());
            }
            Err(error) => diagnostics.push(error),
        }
    }
    expression.children_mut().into_iter().for_each(|child| decide_within(child, declarations, diagnostics));
}

/// What is left to do before an arm is chosen.
#[derive(Clone)]
struct Row<'a> {
    arm: usize,
    tests: Vec<(Place, &'a Test, &'a [Pattern])>,
    places: Vec<Place>,
}

impl<'a> Row<'a> {
    /// Adds patterns, whose tests go in at an index.
    fn with(mut self, patterns: impl IntoIterator<Item = (Place, &'a Pattern)>, index: usize) -> Row<'a> {
        let mut tests = Vec::new();
        for (place, pattern) in patterns {
            match &pattern.kind {
                PatternKind::Any(None) => {}
                PatternKind::Any(Some(variable)) => self.places[*variable] = place,
                PatternKind::Test(test, fields) => tests.push((place, test, &fields[..])),
            }
        }
        self.tests.splice(index..index, tests);
        self
    }
}

struct Builder<'a> {
    declarations: &'a Declarations,
    span: Span,
    /// What is assumed of each place on the way here, with the places of its fields.
    path: Vec<(Place, Test, Vec<Place>)>,
    is_chosen: Vec<bool>,
    places: usize,
    nodes: usize,
    work: usize,
}

impl Builder<'_> {
    fn decide(&mut self, rows: Vec<Row>) -> Result<Decision, Diagnostic> {
        let Some(first) = rows.first() else {
            return Err(Diagnostic::error(self.span, format!("this `case` does not cover `{}`", self.example(0))));
        };
        self.nodes += 1;
        let Some(&(place, ..)) = first.tests.first() else {
            self.is_chosen[first.arm] = true;
            return Ok(Decision::Arm(first.arm, first.places.clone()));
        };
        // The rows with each test at this place, in order of first mention, and the rows with none.
        let (mut tested, mut indices, mut others) = (Vec::new(), FxHashMap::default(), Vec::new());
        for mut row in rows {
            let Some(index) = row.tests.iter().position(|&(other, ..)| other == place) else {
                others.push(row);
                continue;
            };
            let (_, test, patterns) = row.tests.remove(index);
            let slot = *indices.entry(test).or_insert_with(|| {
                tested.push((test, Vec::from_iter(self.places..self.places + patterns.len()), Vec::new()));
                self.places += patterns.len();
                tested.len() - 1
            });
            let (_, fields, rows) = &mut tested[slot];
            rows.push(row.with(fields.iter().copied().zip(patterns), index));
        }
        let missing = self.missing(tested[0].0, &indices.into_keys().collect());
        let mut branches = Vec::new();
        for (test, fields, mut rows) in tested {
            rows.extend(others.iter().cloned());
            rows.sort_by_key(|row| row.arm);
            branches.push(Branch {
                next: self.assuming(place, test.clone(), &fields, rows)?,
                test: test.clone(),
                fields,
            });
        }
        let otherwise = missing.map(|test| self.assuming(place, test, &[], others).map(Box::new)).transpose()?;
        Ok(Decision::Test { place, branches, otherwise })
    }

    fn assuming(&mut self, place: Place, test: Test, fields: &[Place], rows: Vec<Row>) -> Result<Decision, Diagnostic> {
        self.work += rows.iter().map(|row| 1 + row.tests.len() + row.places.len()).sum::<usize>();
        if self.work > MOST_WORK || self.nodes > MOST_NODES || self.path.len() > DEEPEST_TREE {
            return Err(Diagnostic::error(self.span, "this `case` needs too many tests; split it into several"));
        }
        self.path.push((place, test, fields.into()));
        let decision = self.decide(rows);
        self.path.pop();
        decision
    }

    /// A test like `sample` that is not among `present`.
    fn missing(&self, sample: &Test, present: &FxHashSet<&Test>) -> Option<Test> {
        let candidate = |index: usize| match sample {
            Test::Literal(Literal::Integer(_)) => Some(Test::Literal(Literal::Integer(index as i128))),
            Test::Literal(Literal::Text(_)) if index == 0 => Some(Test::Literal(Literal::Text([].into()))),
            Test::Literal(Literal::Text(_)) => Some(Test::Literal(Literal::Text(index.to_string().as_bytes().into()))),
            Test::Constructor(id) => (index < self.declarations.data[id.data].constructors.len())
                .then_some(Test::Constructor(ConstructorId { index, ..*id })),
        };
        (0..).map_while(candidate).find(|test| !present.contains(test))
    }

    /// A pattern for the values at a place that lead here.
    fn example(&self, place: Place) -> String {
        match self.path.iter().find(|(known, ..)| *known == place) {
            None => "_".into(),
            Some((_, Test::Literal(literal), _)) => literal.to_string(),
            Some((_, Test::Constructor(id), places)) => {
                let Constructor { name, fields } = self.declarations.constructor(*id);
                let field = |index| places.get(index).map_or("_".into(), |&place| self.example(place));
                let fields = Vec::from_iter((0..fields.len()).map(field));
                if fields.is_empty() { name.clone() } else { format!("({name} {})", fields.join(" ")) }
            }
        }
    }
}
