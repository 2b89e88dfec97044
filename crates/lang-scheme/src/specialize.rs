//! Makes a tree without type variables, with a copy of each polymorphic binding for each type at which it is used.
//!
//! Such a binding waits until its scope has been copied, by when all its uses have asked for their
//! copies. Functions are treated alike whether or not they are polymorphic, so unused ones vanish.

use cranelift_entity::SecondaryMap;
use isacc_source::Diagnostic;
use rustc_hash::FxHashMap;

use crate::too_complex;
use crate::tree::*;
use crate::types::{Substitution, TypeId, Types};

/// The most expressions that copies may add to a program.
const MOST_GROWTH: usize = 300_000;

pub fn specialize(program: Program) -> Result<Program, Diagnostic> {
    let Program { mut types, declarations, variables, steps } = program;
    let mut size = 0;
    steps.iter().flat_map(Step::expressions).for_each(|expression| expression.visit(&mut |_| size += 1));
    let mut specializer = Specializer {
        types: &mut types,
        old: &variables,
        new: Variables::new(),
        substitution: Substitution::default(),
        meanings: SecondaryMap::new(),
        copies: FxHashMap::default(),
        requests: Vec::new(),
        room: size + MOST_GROWTH,
    };
    let (steps, ()) = specializer.steps(&steps, |_| Ok(()))?;
    Ok(Program { variables: specializer.new, types, declarations, steps })
}

type Copied<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy)]
enum Meaning {
    Renamed(VariableId),
    /// A binding that is copied on demand.
    Waiting(Site),
}

/// Where a waiting binding is: its scope in `requests`, and its index among that scope's steps and that step's bindings.
#[derive(Clone, Copy)]
struct Site {
    scope: usize,
    step: usize,
    index: usize,
}

struct Specializer<'a> {
    types: &'a mut Types,
    old: &'a Variables,
    new: Variables,
    substitution: Substitution,
    meanings: SecondaryMap<VariableId, Option<Meaning>>,
    /// The copies of the bindings that are waiting.
    copies: FxHashMap<VariableId, FxHashMap<TypeId, VariableId>>,
    /// For each open scope, the copies that are still to be made.
    requests: Vec<Vec<(Site, VariableId)>>,
    room: usize,
}

impl Specializer<'_> {
    fn copy_variable(&mut self, id: VariableId, type_id: TypeId) -> VariableId {
        self.new.push(Variable { type_id, is_generic: false, ..self.old[id].clone() })
    }

    fn rename(&mut self, id: VariableId) -> VariableId {
        let type_id = self.types.ground(self.old[id].type_id, &self.substitution);
        let renamed = self.copy_variable(id, type_id);
        self.meanings[id] = Some(Meaning::Renamed(renamed));
        renamed
    }

    fn variable(&mut self, id: VariableId, type_id: TypeId) -> VariableId {
        let site = match self.meanings[id] {
            Some(Meaning::Renamed(renamed)) => return renamed,
            Some(Meaning::Waiting(site)) => site,
            None => return self.rename(id),
        };
        self.copies.get(&id).and_then(|copies| copies.get(&type_id).copied()).unwrap_or_else(|| {
            let copy = self.copy_variable(id, type_id);
            self.copies.entry(id).or_default().insert(type_id, copy);
            self.requests[site.scope].push((site, copy));
            copy
        })
    }

    /// Copies steps, and with `rest` whatever else is in their scope.
    fn steps<T>(&mut self, steps: &[Step], rest: impl FnOnce(&mut Self) -> Copied<T>) -> Copied<(Vec<Step>, T)> {
        let scope = self.requests.len();
        self.requests.push(Vec::new());
        let mut renamed = vec![None; steps.len()];
        for (step, old) in steps.iter().enumerate() {
            for (index, Binding { variable, value }) in old.bindings().iter().enumerate() {
                if self.old[*variable].is_generic || value.lambda().is_some() {
                    self.meanings[*variable] = Some(Meaning::Waiting(Site { scope, step, index }));
                    self.copies.remove(variable);
                } else {
                    renamed[step] = Some(self.rename(*variable));
                }
            }
        }
        let mut made = Vec::new();
        for (step, renamed) in steps.iter().zip(renamed) {
            made.push(match (step, renamed) {
                (Step::Run(expression), _) => vec![Step::Run(self.expression(expression)?)],
                (Step::Bind(old), Some(variable)) => {
                    vec![Step::Bind(Binding { variable, value: self.expression(&old.value)? })]
                }
                _ => Vec::new(),
            });
        }
        let rest = rest(self)?;
        while let Some((site, variable)) = self.requests[scope].pop() {
            let binding = self.instance(&steps[site.step].bindings()[site.index], variable)?;
            match (&steps[site.step], &mut made[site.step][..]) {
                (_, [Step::Lambdas(bindings)]) => bindings.push(binding),
                (Step::Lambdas(_), _) => made[site.step].push(Step::Lambdas(vec![binding])),
                _ => made[site.step].push(Step::Bind(binding)),
            }
        }
        self.requests.pop();
        Ok((made.into_iter().flatten().collect(), rest))
    }

    fn instance(&mut self, old: &Binding, variable: VariableId) -> Copied<Binding> {
        let mut added = self.types.matching(self.old[old.variable].type_id, self.new[variable].type_id);
        added.retain(|(generic, _)| !self.substitution.contains_key(generic));
        self.substitution.extend(added.iter().copied());
        let value = self.expression(&old.value)?;
        added.iter().for_each(|(generic, _)| _ = self.substitution.remove(generic));
        Ok(Binding { variable, value })
    }

    fn expressions(&mut self, list: &[Expression]) -> Copied<Vec<Expression>> {
        list.iter().map(|expression| self.expression(expression)).collect()
    }

    fn expression(&mut self, old: &Expression) -> Copied<Expression> {
        let type_id = self.types.ground(old.type_id, &self.substitution);
        self.room =
            self.room.checked_sub(1).filter(|_| !self.types.is_exhausted()).ok_or_else(|| too_complex(old.span))?;
        let kind = match &old.kind {
            Kind::Literal(literal) => Kind::Literal(literal.clone()),
            Kind::Primitive(primitive) => Kind::Primitive(*primitive),
            Kind::Variable(id) => Kind::Variable(self.variable(*id, type_id)),
            Kind::Lambda(lambda) => {
                let parameters = lambda.parameters.iter().map(|&id| self.rename(id)).collect();
                let body = self.expression(&lambda.body)?;
                Kind::Lambda(Lambda { name: lambda.name.clone(), parameters, captives: Vec::new(), body }.into())
            }
            Kind::Call(parts) => Kind::Call(self.expressions(parts)?),
            Kind::If(parts) => {
                Kind::If([self.expression(&parts[0])?, self.expression(&parts[1])?, self.expression(&parts[2])?].into())
            }
            Kind::Logic { stops_at, operands } => {
                Kind::Logic { stops_at: *stops_at, operands: self.expressions(operands)? }
            }
            Kind::Sequence(steps, last) => {
                let (steps, last) = self.steps(steps, |specializer| specializer.expression(last))?;
                Kind::Sequence(steps, last.into())
            }
            Kind::Case(case) => {
                let subject = self.expression(&case.subject)?;
                let arms = case.arms.iter().map(|arm| self.arm(arm)).collect::<Copied<_>>()?;
                Kind::Case(Case { subject, arms, decision: case.decision.clone() }.into())
            }
        };
        Ok(Expression { kind, type_id, span: old.span })
    }

    fn arm(&mut self, old: &Arm) -> Copied<Arm> {
        let variables = old.variables.iter().map(|&id| self.rename(id)).collect();
        Ok(Arm { pattern: old.pattern.clone(), variables, body: self.expression(&old.body)? })
    }
}
