//! A reference evaluator. It shares no code with the compiler, knows no types, and lets Rust manage memory.

use std::rc::Rc;

/// A generated program that goes past these is passed over.
const MOST_STEPS: u32 = 60_000;
const DEEPEST: u32 = 300;
const LONGEST_STRING: usize = 400;

enum Tree<'a> {
    Word(&'a str),
    List(Vec<Tree<'a>>),
}

use Tree::{List, Word};

#[derive(Clone)]
enum Value<'a> {
    Int(i128),
    Text(Vec<u8>),
    /// Also `Bool` and `Unit`.
    Data(&'a str, Rc<[Value<'a>]>),
    /// A built-in function, or a constructor with fields.
    Primitive(&'a str),
    Closure(&'a [Tree<'a>], &'a [Tree<'a>], Scope<'a>),
}

/// A name, its parameters and its body.
type Lambda<'a> = (&'a str, &'a [Tree<'a>], &'a [Tree<'a>]);

enum Frame<'a> {
    Value(&'a str, Value<'a>),
    Lambdas(Vec<Lambda<'a>>),
}

#[derive(Clone, Default)]
struct Scope<'a>(Option<Rc<(Frame<'a>, Scope<'a>)>>);

impl<'a> Scope<'a> {
    fn with(&self, frame: Frame<'a>) -> Scope<'a> {
        Scope(Some(Rc::new((frame, self.clone()))))
    }

    fn find(&self, wanted: &str) -> Option<Value<'a>> {
        let (frame, outer) = &**self.0.as_ref()?;
        let found = match frame {
            Frame::Value(name, value) => (*name == wanted).then(|| value.clone()),
            Frame::Lambdas(lambdas) => (lambdas.iter().find(|lambda| lambda.0 == wanted))
                .map(|&(_, parameters, body)| Value::Closure(parameters, body, self.clone())),
        };
        found.or_else(|| outer.find(wanted))
    }
}

impl<'a> Tree<'a> {
    fn word(&self) -> &'a str {
        if let Word(word) = self { word } else { "" }
    }

    fn items(&self) -> &[Tree<'a>] {
        if let List(items) = self { items } else { &[] }
    }

    fn head(&self) -> &'a str {
        self.items().first().map_or("", Tree::word)
    }
}

/// Generated strings hold no blanks, brackets or escapes.
fn read<'a>(words: &mut impl Iterator<Item = &'a str>) -> Vec<Tree<'a>> {
    let mut items = Vec::new();
    while let Some(word) = words.next().filter(|&word| word != ")") {
        items.push(if word == "(" { List(read(words)) } else { Word(word) });
    }
    items
}

fn constant(name: &str) -> Value<'_> {
    Value::Data(name, [].into())
}

fn truth(holds: bool) -> Value<'static> {
    constant(if holds { "#t" } else { "#f" })
}

struct Evaluator<'a> {
    width: u32,
    constants: Vec<&'a str>,
    /// The top-level values so far.
    globals: Vec<(&'a str, Value<'a>)>,
    output: Vec<u8>,
    steps: u32,
    depth: u32,
}

/// What a program prints where an `Int` has `width` bits. `None` if it fails, or goes on for too long.
pub fn evaluate(source: &str, width: u32) -> Option<Vec<u8>> {
    let spaced = source.replace(['(', '['], " ( ").replace([')', ']'], " ) ");
    let forms = read(&mut spaced.split_whitespace());
    let (mut constants, mut functions, mut steps) = (vec!["#t", "#f", "unit"], Vec::new(), Vec::new());
    for form in &forms {
        match (form.head(), form.items()) {
            ("data", [_, _, constructors @ ..]) => constants.extend(constructors.iter().map(Tree::word)),
            ("define", [_, List(head), body @ ..]) => functions.push((head[0].word(), &head[1..], body)),
            ("define", [_, name, value]) => steps.push((name.word(), value)),
            _ => steps.push(("", form)),
        }
    }
    let mut evaluator = Evaluator { width, constants, globals: Vec::new(), output: Vec::new(), steps: 0, depth: 0 };
    let scope = Scope::default().with(Frame::Lambdas(functions));
    for (name, step) in steps {
        let value = evaluator.value(step, &scope)?;
        evaluator.globals.push((name, value));
    }
    Some(evaluator.output)
}

impl<'a> Evaluator<'a> {
    fn int(&self, value: i128) -> Value<'a> {
        Value::Int(value << (128 - self.width) >> (128 - self.width))
    }

    fn literal(&self, word: &'a str) -> Option<Value<'a>> {
        match word.parse() {
            Ok(number) => Some(self.int(number)),
            _ if word.starts_with('"') => Some(Value::Text(word.trim_matches('"').into())),
            _ => self.constants.contains(&word).then(|| constant(word)),
        }
    }

    fn value(&mut self, tree: &'a Tree<'a>, scope: &Scope<'a>) -> Option<Value<'a>> {
        (self.steps, self.depth) = (self.steps + 1, self.depth + 1);
        let value = match tree {
            _ if self.steps > MOST_STEPS || self.depth > DEEPEST => None,
            Word(word) => (self.literal(word).or_else(|| scope.find(word)))
                .or_else(|| Some(self.globals.iter().find(|global| global.0 == *word)?.1.clone()))
                .or(Some(Value::Primitive(word))),
            List(items) => self.form(items, scope),
        };
        self.depth -= 1;
        value
    }

    fn body(&mut self, body: &'a [Tree<'a>], scope: &Scope<'a>) -> Option<Value<'a>> {
        body.iter().try_fold(constant("unit"), |_, tree| self.value(tree, scope))
    }

    fn holds(&mut self, tree: &'a Tree<'a>, scope: &Scope<'a>) -> Option<bool> {
        Some(matches!(self.value(tree, scope)?, Value::Data("#t", _)))
    }

    fn form(&mut self, items: &'a [Tree<'a>], scope: &Scope<'a>) -> Option<Value<'a>> {
        match (items[0].word(), &items[1..]) {
            ("begin", body) => self.body(body, scope),
            ("lambda", [parameters, body @ ..]) => Some(Value::Closure(parameters.items(), body, scope.clone())),
            ("if", [condition, then, otherwise]) => {
                let chosen = if self.holds(condition, scope)? { then } else { otherwise };
                self.value(chosen, scope)
            }
            (keyword @ ("and" | "or"), operands) => {
                for operand in operands {
                    if self.holds(operand, scope)? == (keyword == "or") {
                        return Some(truth(keyword == "or"));
                    }
                }
                Some(truth(keyword == "and"))
            }
            ("let", [bindings, body @ ..]) => {
                let scope = self.bind(bindings.items(), scope.clone())?;
                self.body(body, &scope)
            }
            ("case", [subject, arms @ ..]) => {
                let subject = self.value(subject, scope)?;
                let matching = |arm: &'a Tree| Some((arm, self.matches(&arm.items()[0], &subject, scope.clone())?));
                let (arm, scope) = arms.iter().find_map(matching).unwrap();
                self.body(&arm.items()[1..], &scope)
            }
            _ => {
                let mut values: Vec<Value> = items.iter().map(|item| self.value(item, scope)).collect::<Option<_>>()?;
                match values.remove(0) {
                    Value::Primitive(name) => self.primitive(name, values),
                    Value::Closure(parameters, body, scope) => {
                        let bind = |scope: Scope<'a>, (name, value): (&Tree<'a>, _)| {
                            scope.with(Frame::Value(name.word(), value))
                        };
                        self.body(body, &parameters.iter().zip(values).fold(scope, bind))
                    }
                    _ => panic!("the generator called what is no function"),
                }
            }
        }
    }

    fn bind(&mut self, bindings: &'a [Tree<'a>], mut scope: Scope<'a>) -> Option<Scope<'a>> {
        let is_lambda = |binding: &Tree| binding.items()[1].head() == "lambda";
        for run in bindings.chunk_by(|first, second| is_lambda(first) && is_lambda(second)) {
            let lambda = |binding: &'a Tree<'a>| {
                let parts = binding.items()[1].items();
                (binding.head(), parts[1].items(), &parts[2..])
            };
            scope = scope.with(match is_lambda(&run[0]) {
                true => Frame::Lambdas(run.iter().map(lambda).collect()),
                false => Frame::Value(run[0].head(), self.value(&run[0].items()[1], &scope)?),
            });
        }
        Some(scope)
    }

    fn matches(&self, pattern: &Tree<'a>, value: &Value<'a>, scope: Scope<'a>) -> Option<Scope<'a>> {
        match (pattern, self.literal(pattern.word()), value) {
            (List(items), _, Value::Data(name, fields)) if pattern.head() == *name => {
                (items[1..].iter().zip(&**fields))
                    .try_fold(scope, |scope, (pattern, field)| self.matches(pattern, field, scope))
            }
            (Word(name), None, _) => Some(scope.with(Frame::Value(name, value.clone()))),
            (Word(_), Some(Value::Int(wanted)), Value::Int(found)) if wanted == *found => Some(scope),
            (Word(_), Some(Value::Text(wanted)), Value::Text(found)) if wanted == *found => Some(scope),
            (Word(wanted), _, Value::Data(found, _)) if wanted == found => Some(scope),
            _ => None,
        }
    }

    fn primitive(&mut self, name: &'a str, arguments: Vec<Value<'a>>) -> Option<Value<'a>> {
        use Value::{Data, Int, Text};
        Some(match (name, &arguments[..]) {
            ("+", [Int(a), Int(b)]) => self.int(a + b),
            ("-", [Int(a), Int(b)]) => self.int(a - b),
            ("*", [Int(a), Int(b)]) => self.int(a * b),
            ("/", [Int(a), Int(b)]) => self.int(a.checked_div(*b)?),
            ("%", [Int(a), Int(b)]) => self.int(a.checked_rem(*b)?),
            ("=", [Int(a), Int(b)]) => truth(a == b),
            ("<", [Int(a), Int(b)]) => truth(a < b),
            (">=", [Int(a), Int(b)]) => truth(a >= b),
            ("not", [Data(name, _)]) => truth(*name == "#f"),
            ("fst", [Data(_, fields)]) => fields[0].clone(),
            ("snd", [Data(_, fields)]) => fields[1].clone(),
            ("int->string", [Int(a)]) => Text(a.to_string().into()),
            ("string-length", [Text(a)]) => Int(a.len() as i128),
            ("string=?", [Text(a), Text(b)]) => truth(a == b),
            ("reverse", [Text(a)]) => Text(a.iter().rev().copied().collect()),
            ("string-append", [Text(a), Text(b)]) => {
                Text(Some([&a[..], b].concat()).filter(|text| text.len() <= LONGEST_STRING)?)
            }
            ("substring", [Text(a), Int(start), Int(end)]) => Text(a.get(*start as usize..*end as usize)?.into()),
            ("print", [Text(a)]) => {
                self.output.extend(a);
                constant("unit")
            }
            _ => Data(name, arguments.into()),
        })
    }
}
