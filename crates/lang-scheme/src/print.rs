//! Prints a program with its lambdas lifted out, and `(closure NAME (CAPTIVE ...))` in their places.

use crate::tree::*;

const LINE_WIDTH: usize = 100;
const DEEPEST_INDENT: usize = 60;

pub fn closures(program: &Program) -> String {
    let mut printer = Printer { program, lambdas: Vec::new() };
    let steps = Vec::from_iter(program.steps.iter().map(|step| printer.top_level(step)));
    let mut text = String::new();
    for item in printer.lambdas.iter().chain(&steps) {
        item.write(0, &mut text);
        text.push('\n');
    }
    text
}

enum Item {
    Word(String),
    /// When it is too long for a line, the first `kept` items stay on that line.
    List {
        brackets: [char; 2],
        items: Vec<Item>,
        kept: usize,
        width: usize,
    },
}

fn word(text: &str) -> Item {
    Item::Word(text.into())
}

fn bracketed(brackets: [char; 2], kept: usize, items: impl IntoIterator<Item = Item>) -> Item {
    let items = Vec::from_iter(items);
    Item::List { brackets, kept, width: items.iter().map(|item| item.width() + 1).sum::<usize>() + 1, items }
}

fn list(kept: usize, items: impl IntoIterator<Item = Item>) -> Item {
    bracketed(['(', ')'], kept, items)
}

impl Item {
    fn width(&self) -> usize {
        match self {
            Item::Word(text) => text.len(),
            Item::List { width, .. } => *width,
        }
    }

    fn write(&self, indent: usize, text: &mut String) {
        let (brackets, items, kept) = match self {
            Item::Word(word) => return text.push_str(word),
            Item::List { brackets, items, width, .. } if indent + width <= LINE_WIDTH => (brackets, items, usize::MAX),
            Item::List { brackets, items, kept, .. } => (brackets, items, *kept),
        };
        text.push(brackets[0]);
        let mut column = indent + 1;
        for (index, item) in items.iter().enumerate() {
            if index >= kept {
                column = (indent + if let Item::Word(_) = items[0] { 2 } else { 1 }).min(DEEPEST_INDENT);
                text.extend(["\n", &" ".repeat(column)]);
            } else if index > 0 {
                text.push(' ');
            }
            item.write(column, text);
            column += item.width() + 1;
        }
        text.push(brackets[1]);
    }
}

struct Printer<'a> {
    program: &'a Program,
    lambdas: Vec<Item>,
}

impl Printer<'_> {
    fn name(&self, id: VariableId) -> Item {
        word(&self.program.variables[id].name)
    }

    fn names(&self, ids: &[VariableId]) -> Vec<Item> {
        ids.iter().map(|&id| self.name(id)).collect()
    }

    fn top_level(&mut self, step: &Step) -> Item {
        let Some(Binding { variable, value }) = step.bindings().first() else {
            return self.expression(step.expressions()[0]);
        };
        let Some(lambda) = value.lambda() else {
            return list(2, [word("define"), self.name(*variable), self.expression(value)]);
        };
        let head = list(usize::MAX, self.names(&[&[*variable], &lambda.parameters[..]].concat()));
        list(2, [word("define"), head, self.expression(&lambda.body)])
    }

    fn closure(&mut self, lambda: &Lambda) -> Item {
        let index = self.lambdas.len();
        let [captives, parameters] =
            [&lambda.captives, &lambda.parameters].map(|ids| list(usize::MAX, self.names(ids)));
        let code = list(4, [word("code"), word(&lambda.name), captives, parameters, self.expression(&lambda.body)]);
        self.lambdas.insert(index, code);
        list(3, [word("closure"), word(&lambda.name), list(usize::MAX, self.names(&lambda.captives))])
    }

    fn expression(&mut self, expression: &Expression) -> Item {
        let (keyword, kept) = match &expression.kind {
            Kind::Literal(literal) => return Item::Word(literal.to_string()),
            Kind::Variable(id) => return self.name(*id),
            Kind::Primitive(primitive) => return word(primitive.name(&self.program.declarations)),
            Kind::Lambda(lambda) => return self.closure(lambda),
            Kind::Case(case) => {
                let head = [word("case"), self.expression(&case.subject)];
                let arm = |arm: &Arm| {
                    bracketed(['[', ']'], 1, [self.pattern(&arm.pattern, &arm.variables), self.expression(&arm.body)])
                };
                return list(2, head.into_iter().chain(case.arms.iter().map(arm)));
            }
            Kind::Sequence(steps, body) if !matches!(steps[..], [Step::Run(_), ..]) => {
                let binding = |Binding { variable, value }: &Binding| {
                    bracketed(['[', ']'], 2, [self.name(*variable), self.expression(value)])
                };
                let bindings = list(1, steps.iter().flat_map(Step::bindings).map(binding));
                return list(2, [word("let"), bindings, self.expression(body)]);
            }
            Kind::Sequence(..) => (Some("begin"), 1),
            Kind::Call(_) => (None, 1),
            Kind::If(_) => (Some("if"), 2),
            Kind::Logic { stops_at, .. } => (Some(if *stops_at { "or" } else { "and" }), 2),
        };
        let children = expression.children().into_iter().map(|child| self.expression(child));
        list(kept, keyword.map(word).into_iter().chain(children))
    }

    fn pattern(&self, pattern: &Pattern, variables: &[VariableId]) -> Item {
        match &pattern.kind {
            PatternKind::Any(index) => index.map_or(word("_"), |index| self.name(variables[index])),
            PatternKind::Test(Test::Literal(literal), _) => Item::Word(literal.to_string()),
            PatternKind::Test(Test::Constructor(id), fields) => {
                let name = word(&self.program.declarations.constructor(*id).name);
                let parts = fields.iter().map(|field| self.pattern(field, variables));
                if fields.is_empty() { name } else { list(usize::MAX, [name].into_iter().chain(parts)) }
            }
        }
    }
}
