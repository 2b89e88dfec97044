//! Seeded programs that are well typed by construction, and that print what they compute.
//!
//! Variables are used often and in any order, since that is what tries the counting of references.

use fastrand::Rng;

const PRELUDE: &str = "
(data (List a) nil (cons a (List a)))
(data (Tree a) bare (fork (Tree a) a (Tree a)) bud (twig a))
(data (Choice a) neither (this a) (that String Int))
(define (map f xs) (case xs [nil nil] [(cons x rest) (cons (f x) (map f rest))]))
(define (fold f total xs) (case xs [nil total] [(cons x rest) (fold f (f total x) rest)]))
(define (append xs ys) (case xs [nil ys] [(cons x rest) (cons x (append rest ys))]))
(define (mirror tree) (case tree [(fork left x right) (fork (mirror right) x (mirror left))] [other other]))
(define (flatten tree rest)
  (case tree [(fork left x right) (flatten left (cons x (flatten right rest)))] [(twig x) (cons x rest)] [_ rest]))
(define (compose f g) (lambda (x) (f (g x))))
(define (with x f) (f x))
(define (half s) (substring s (/ (string-length s) 2) (string-length s)))
";

#[derive(Clone, PartialEq)]
enum Type {
    Int,
    Bool,
    Text,
    Unit,
    Pair(Box<Type>, Box<Type>),
    List(Box<Type>),
    Tree(Box<Type>),
    Choice(Box<Type>),
    Function(Vec<Type>, Box<Type>),
}

use Type::*;

impl Type {
    fn constructors(&self) -> Vec<(&'static str, Vec<Type>)> {
        match self.clone() {
            Bool => vec![("#f", vec![]), ("#t", vec![])],
            Unit => vec![("unit", vec![])],
            Pair(first, second) => vec![("mkpair", vec![*first, *second])],
            List(item) => vec![("nil", vec![]), ("cons", vec![*item, self.clone()])],
            Tree(item) => {
                let fork = vec![self.clone(), *item.clone(), self.clone()];
                vec![("bare", vec![]), ("bud", vec![]), ("twig", vec![*item]), ("fork", fork)]
            }
            Choice(item) => vec![("neither", vec![]), ("this", vec![*item]), ("that", vec![Text, Int])],
            Int | Text | Function(..) => Vec::new(),
        }
    }
}

fn function(parameters: &[&Type], result: &Type) -> Type {
    Function(parameters.iter().map(|&parameter| parameter.clone()).collect(), result.clone().into())
}

fn applied(head: &str, parts: Vec<String>) -> String {
    if parts.is_empty() { head.into() } else { format!("({head} {})", parts.join(" ")) }
}

struct Generator {
    random: Rng,
    /// The few types that this program is about, so that its variables fit many places.
    types: Vec<Type>,
    scope: Vec<(String, Type)>,
    /// The recursive functions around the place, each with the name of the count that bounds it.
    recursions: Vec<(String, String)>,
    names: usize,
}

pub fn program(seed: u64) -> String {
    let types = vec![Int, Text, Text, Bool, Unit];
    let mut generator =
        Generator { random: Rng::with_seed(seed), types, scope: Vec::new(), recursions: Vec::new(), names: 0 };
    (0..6).for_each(|_| generator.add_type());
    let mut text = String::from(PRELUDE);
    for _ in 0..3 {
        for (name, lambda) in generator.recursive_functions(4) {
            text += &format!("(define ({name} {}\n", &lambda["(lambda (".len()..]);
        }
        for _ in 0..3 {
            let wanted = generator.some_type();
            let (value, name) = (generator.expression(&wanted, 4), generator.bind(&wanted));
            text += &format!("(define {name} {value})\n{}\n", generator.show(&name, &wanted));
        }
    }
    text
}

impl Generator {
    fn some_type(&mut self) -> Type {
        self.types[self.random.usize(..self.types.len())].clone()
    }

    fn some_types(&mut self, most: usize) -> Vec<Type> {
        (0..self.random.usize(..=most)).map(|_| self.some_type()).collect()
    }

    fn add_type(&mut self) {
        let inner = self.some_type().into();
        let made = match self.random.u8(..7) {
            0 => Pair(inner, self.some_type().into()),
            1 | 2 => List(inner),
            3 => Tree(inner),
            4 => Choice(inner),
            _ => Function(self.some_types(2), inner),
        };
        self.types.push(made);
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn bind(&mut self, bound: &Type) -> String {
        let name = self.name();
        self.scope.push((name.clone(), bound.clone()));
        name
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let (outer, text) = (self.scope.len(), write(self));
        self.scope.truncate(outer);
        text
    }

    /// Mostly one of the latest variables that fit.
    fn variable(&mut self, fits: impl Fn(&Type) -> bool) -> Option<(String, Type)> {
        let reach = if self.random.bool() { 2 } else { 8 };
        let fitting = Vec::from_iter(self.scope.iter().rev().filter(|(_, found)| fits(found)).take(reach));
        self.random.choice(fitting).cloned()
    }

    fn each(&mut self, types: &[Type], depth: u32) -> Vec<String> {
        types.iter().map(|wanted| self.expression(wanted, depth)).collect()
    }

    fn call(&mut self, callee: &str, parameters: &[Type], depth: u32) -> String {
        format!("({callee} {})", self.each(parameters, depth).join(" "))
    }

    fn expression(&mut self, wanted: &Type, depth: u32) -> String {
        let (choice, other) = (self.random.u8(..20), self.some_type());
        let Some(depth) = depth.checked_sub(1).filter(|_| choice > 1) else {
            let variable = self.variable(|found| found == wanted).filter(|_| self.random.u8(..5) > 0);
            return variable.map_or_else(|| self.make(wanted, 0), |(name, _)| name);
        };
        match choice {
            2 => self.call("if", &[Bool, wanted.clone(), wanted.clone()], depth),
            3 | 4 => self.scoped(|this| {
                let (value, name) = (this.expression(&other, depth), this.bind(&other));
                format!("(let ([{name} {value}]) {})", this.expression(wanted, depth))
            }),
            5 => self.scoped(|this| {
                let bindings =
                    this.recursive_functions(depth).into_iter().map(|(name, lambda)| format!("[{name} {lambda}]"));
                format!("(let ({}) {})", String::from_iter(bindings), this.expression(wanted, depth))
            }),
            6..=8 => self.case(wanted, depth),
            9..=12 => self.call_variable(wanted, depth).unwrap_or_else(|| self.make(wanted, depth)),
            13 => self.call("with", &[other.clone(), function(&[&other], wanted)], depth),
            14 => self.call("fold", &[function(&[wanted, &other], wanted), wanted.clone(), List(other.into())], depth),
            15 => match self.random.u8(..4) {
                0 => self.call("begin", &[other, wanted.clone()], depth),
                1 => self.call("fst", &[Pair(wanted.clone().into(), other.into())], depth),
                2 => self.call("snd", &[Pair(other.into(), wanted.clone().into())], depth),
                _ => self.call("", &[function(&[&other], wanted), other], depth),
            },
            _ => self.make(wanted, depth),
        }
    }

    fn call_variable(&mut self, wanted: &Type, depth: u32) -> Option<String> {
        let (name, found) = self.variable(|found| matches!(found, Function(_, result) if **result == *wanted))?;
        let Function(parameters, _) = found else { return None };
        Some(match self.recursions.iter().rfind(|(function, _)| *function == name).cloned() {
            Some((_, count)) => self.call(&format!("{name} (- {count} 1)"), &parameters[1..], depth),
            None if parameters.first() == Some(&Int) => self.call(&format!("{name} 3"), &parameters[1..], depth),
            None => self.call(&name, &parameters, depth),
        })
    }

    /// One to three lambdas that call one another, until their first parameter has counted down. They stay in scope.
    fn recursive_functions(&mut self, depth: u32) -> Vec<(String, String)> {
        let (result, parameters) = (self.some_type(), self.some_types(3));
        let signature = Function([&[Int], &parameters[..]].concat(), result.clone().into());
        let names = Vec::from_iter((0..self.random.usize(1..=3)).map(|_| self.name()));
        let escapes = self.random.bool();
        let lambda = |this: &mut Self| {
            let (count, outer) = (this.name(), this.recursions.len());
            let parameters = Vec::from_iter(parameters.iter().map(|parameter| this.bind(parameter))).join(" ");
            let last = this.expression(&result, depth.min(1));
            this.scope.extend(names.iter().map(|name| (name.clone(), signature.clone())));
            this.recursions.extend(names.iter().map(|name| (name.clone(), count.clone())));
            let call = this.random.bool().then(|| this.call_variable(&result, depth.saturating_sub(1))).flatten();
            let more = call.unwrap_or_else(|| this.expression(&result, depth));
            this.recursions.truncate(outer);
            format!("(lambda ({count} {parameters}) (if (or (< {count} 1) (< 3 {count})) {last} {more}))")
        };
        let lambdas = Vec::from_iter(names.iter().map(|name| (name.clone(), self.scoped(lambda))));
        self.scope.extend(names.into_iter().map(|name| (name, signature.clone())));
        self.types.extend(escapes.then_some(signature));
        lambdas
    }

    fn case(&mut self, wanted: &Type, depth: u32) -> String {
        let variable = self.variable(|found| matches!(found, List(_) | Tree(_) | Choice(_) | Pair(..)));
        let (subject, matched) = variable.filter(|_| self.random.u8(..4) > 0).unwrap_or_else(|| {
            let matched = self.some_type();
            (self.expression(&matched, depth), matched)
        });
        let mut text = format!("(case {subject}");
        for nesting in (0..self.random.u32(2..5)).rev() {
            text += &self
                .scoped(|this| format!("\n [{} {}]", this.pattern(&matched, nesting), this.expression(wanted, depth)));
        }
        text + ")"
    }

    fn pattern(&mut self, matched: &Type, depth: u32) -> String {
        match (matched, self.random.choice(matched.constructors())) {
            _ if depth == 0 => self.bind(matched),
            (Int | Text, _) if self.random.bool() => self.make(matched, 0),
            (_, None) => "_".into(),
            (_, Some((name, fields))) => {
                let field = |field: &Type| {
                    let depth = self.random.u32(..depth);
                    self.pattern(field, depth)
                };
                applied(name, fields.iter().map(field).collect())
            }
        }
    }

    /// An expression that is particular to a type.
    fn make(&mut self, wanted: &Type, depth: u32) -> String {
        let (choice, other) = (if depth == 0 { u8::MAX } else { self.random.u8(..6) }, self.some_type());
        let (name, parameters) = match (wanted, choice) {
            (Int, 0..4) => (["+", "-", "*", "+"][usize::from(choice)], vec![Int, Int]),
            (Int, 4) => ("string-length", vec![Text]),
            (Int, 5) => return format!("(% (/ {} {}) 7)", self.expression(&Int, depth), self.random.i8(..) | 1),
            (Int, _) => return self.random.i32(-2..4).pow(self.random.u32(1..4) * 2 - 1).to_string(),
            (Text, 0) => ("int->string", vec![Int]),
            (Text, 1 | 2) => ("reverse", vec![Text]),
            (Text, 3) => ("half", vec![Text]),
            (Text, 4 | 5) => ("string-append", vec![Text, Text]),
            (Text, _) => return format!("\"{}\"", &"abcdefghijklm"[..self.random.usize(..4).pow(2)]),
            (Bool, 0..3) => (["=", "<", ">="][usize::from(choice)], vec![Int, Int]),
            (Bool, 3) => ("string=?", vec![Text, Text]),
            (Bool, 4) => (if self.random.bool() { "and" } else { "or" }, vec![Bool; self.random.usize(..4)]),
            (Bool, 5) => ("not", vec![Bool]),
            (Unit, 0..5) => ("print", vec![Text]),
            (List(item), 0) => ("map", vec![function(&[&other], item), List(other.into())]),
            (List(_), 1) => ("append", vec![wanted.clone(); 2]),
            (List(item), 2) => ("flatten", vec![Tree(item.clone()), wanted.clone()]),
            (Tree(_), 0) => ("mirror", vec![wanted.clone()]),
            (Function(parameters, result), 0) if parameters.len() == 1 => {
                ("compose", vec![function(&[&other], result), function(&[&parameters[0]], &other)])
            }
            (Function(..), 1) if *wanted == function(&[&Text], &Text) => return "reverse".into(),
            (Function(parameters, result), _) => {
                return self.scoped(|this| {
                    let parameters = Vec::from_iter(parameters.iter().map(|parameter| this.bind(parameter)));
                    format!("(lambda ({}) {})", parameters.join(" "), this.expression(result, depth))
                });
            }
            _ => {
                // The constructors with most fields come last.
                let mut constructors = wanted.constructors();
                let index = self.random.usize(..constructors.len() + depth as usize).min(constructors.len() - 1);
                let (name, fields) = constructors.swap_remove(if self.random.u8(..5) == 0 { 0 } else { index });
                return applied(name, self.each(&fields, depth.saturating_sub(1)));
            }
        };
        self.call(name, &parameters, depth)
    }

    /// An expression that prints all of a variable's value.
    fn show(&mut self, name: &str, shown: &Type) -> String {
        let inner = self.name();
        match shown {
            Int => format!("(print (int->string {name}))"),
            Text => format!("(print {name})"),
            List(item) => format!("(fold (lambda (_ {inner}) (print \",\") {}) unit {name})", self.show(&inner, item)),
            Tree(item) => format!("(let ([{inner} (flatten {name} nil)]) {})", self.show(&inner, &List(item.clone()))),
            Function(parameters, result) => {
                format!("(let ([{inner} {}]) {})", self.call(name, parameters, 1), self.show(&inner, result))
            }
            _ => {
                let arm = |(constructor, fields): (&str, Vec<Type>)| {
                    let names = Vec::from_iter(fields.iter().map(|_| self.name()));
                    let shows =
                        String::from_iter(names.iter().zip(&fields).map(|(name, field)| self.show(name, field)));
                    format!("[{} (print \"{constructor}\") {shows}]", applied(constructor, names))
                };
                format!("(case {name} {})", String::from_iter(shown.constructors().into_iter().map(arm)))
            }
        }
    }
}
