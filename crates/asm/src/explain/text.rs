//! What is said about each subject, and about the operands that the question left open.

use cranelift_entity::EntityRef;
use isacc_bits::{Width, mask};
use isacc_cpu::{
    Branch, Content, Cpu, DialectId, FormId, LinePiece, OperandId, OperandKind, Prefix, Rule, Spelling, Statement, Tree,
};

use super::diagram::{Placed, aligned, diagram, table};
use super::{Instance, Subject};
use crate::dialect::OWN;
use crate::text::print::formula_text;
use crate::text::spell::hexadecimal;

/// The most alternatives of a form that are listed.
const MOST_ALTERNATIVES: usize = 24;

pub(super) fn write(cpu: &Cpu, dialect: Option<DialectId>, subjects: &[Subject]) -> String {
    let (mut text, mut forms) = (String::new(), Vec::new());
    let mut paragraph = |heading: String, lines: Vec<String>| {
        text += if text.is_empty() { "" } else { "\n" };
        text += &(heading + "\n");
        lines.iter().for_each(|line| text.extend([format!("  {line}").trim_end(), "\n"]));
    };
    for Subject { tree, instance } in subjects {
        let writer = Writer { cpu, dialect, instance: instance.as_ref() };
        paragraph(writer.spell(tree, dialect), writer.subject(tree));
        add_open_forms(cpu, tree, &mut forms);
    }
    let (writer, mut index) = (Writer { cpu, dialect, instance: None }, 0);
    while let Some(&form) = forms.get(index) {
        let all = cpu.forms[form].alternatives.iter().map(|&rule| Tree::open(cpu, Spelling::Instruction(rule)));
        let shown = Vec::from_iter(all.take(MOST_ALTERNATIVES));
        shown.iter().for_each(|tree| add_open_forms(cpu, tree, &mut forms));
        let row = |tree: &Tree| {
            let syntax = Some(writer.spell(tree, dialect)).filter(|syntax| !syntax.is_empty());
            vec![syntax.unwrap_or_else(|| "(nothing)".to_owned()), documentation(cpu, tree).replace('\n', " ")]
        };
        let mut lines = aligned(&Vec::from_iter(shown.iter().map(row)));
        let more = cpu.forms[form].alternatives.len() - shown.len();
        lines.extend((more > 0).then(|| format!("and {more} more")));
        paragraph(format!("`{}` is one of:", cpu.forms[form].name), lines);
        index += 1;
    }
    text
}

fn add_open_forms(cpu: &Cpu, tree: &Tree, forms: &mut Vec<FormId>) {
    for (operand, branch) in cpu.syntax_of(tree.spelling).1.values().zip(tree.operands.values()) {
        match (operand.kind, branch) {
            (_, Branch::Chosen(inner)) => add_open_forms(cpu, inner, forms),
            (OperandKind::Form(form), _) if !forms.contains(&form) => forms.push(form),
            _ => {}
        }
    }
}

fn documentation<'a>(cpu: &'a Cpu, tree: &Tree) -> &'a str {
    match tree.spelling {
        Spelling::Instruction(rule) => &cpu.rules[rule].documentation,
        Spelling::Pseudo(pseudo) => &cpu.pseudos[pseudo].documentation,
    }
}

/// The chosen alternatives in preorder, each with the name of its operand.
fn choices<'a>(cpu: &'a Cpu, tree: &'a Tree) -> Vec<(&'a str, &'a Tree, &'a Rule)> {
    let chosen = |(operand, branch): (&'a isacc_cpu::Operand, &'a Branch)| match branch {
        Branch::Chosen(inner @ Tree { spelling: Spelling::Instruction(rule), .. }) => {
            [vec![(&operand.name[..], inner, &cpu.rules[*rule])], choices(cpu, inner)].concat()
        }
        _ => Vec::new(),
    };
    cpu.syntax_of(tree.spelling).1.values().zip(tree.operands.values()).flat_map(chosen).collect()
}

fn adds_cycles(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match statement {
        Statement::If { then, otherwise, .. } => adds_cycles(then) || adds_cycles(otherwise),
        other => matches!(other, Statement::Cycles(_)),
    })
}

struct Writer<'a> {
    cpu: &'a Cpu,
    dialect: Option<DialectId>,
    instance: Option<&'a Instance>,
}

impl Writer<'_> {
    fn spell(&self, tree: &Tree, dialect: Option<DialectId>) -> String {
        tree.spell(self.cpu, dialect, &mut |tree, id| self.operand(tree, id, dialect)).trim().to_owned()
    }

    fn operand(&self, tree: &Tree, id: OperandId, dialect: Option<DialectId>) -> String {
        match (&tree.operands[id], self.instance) {
            (Branch::Leaf(leaf), Some(Instance { unknown, instruction, .. })) => {
                unknown[leaf.index()].clone().unwrap_or_else(|| self.cpu.print_operand_in(dialect, instruction, *leaf))
            }
            _ => self.cpu.print_declaration(&self.cpu.syntax_of(tree.spelling).1[id]),
        }
    }

    fn subject(&self, tree: &Tree) -> Vec<String> {
        let mut lines = Vec::from_iter(documentation(self.cpu, tree).lines().map(String::from));
        for (_, inner, rule) in choices(self.cpu, tree) {
            let written = self.spell(inner, self.dialect);
            let subject = if written.is_empty() { written } else { format!("`{written}`: ") };
            lines.extend(rule.documentation.lines().map(|line| format!("{subject}{line}")));
        }
        let fields = self.fields(tree);
        lines.extend((!lines.is_empty() && !fields.is_empty()).then(String::new));
        lines.extend(aligned(&self.facts(tree)));
        if !fields.is_empty() {
            lines.extend([vec![String::new()], diagram(&fields), table(&fields)].concat());
        }
        lines
    }

    fn facts(&self, tree: &Tree) -> Vec<Vec<String>> {
        let (cpu, mut rows) = (self.cpu, Vec::new());
        let mut add = |title: &str, values: Vec<String>| {
            let titles = std::iter::once(title).chain(std::iter::repeat(""));
            rows.extend(titles.zip(values).map(|(title, value)| vec![title.to_owned(), value]));
        };
        match tree.spelling {
            Spelling::Instruction(rule) => {
                add("effect", self.effect(tree, &cpu.rules[rule]));
                add("cycles", vec![self.cycles(tree, &cpu.rules[rule])]);
            }
            Spelling::Pseudo(pseudo) => {
                add("stands for", cpu.pseudos[pseudo].lines.iter().map(|line| self.line(tree, line)).collect());
            }
        }
        if let Some(Instance { units, .. }) = self.instance {
            add("in memory", vec![hexadecimal(units, cpu.code_memory().unit)]);
        }
        let mut seen = vec![self.spell(tree, self.dialect)];
        let others = cpu.dialects.all.iter().map(|(id, dialect)| (Some(id), &dialect.name[..]));
        for (dialect, name) in [(None, OWN)].into_iter().chain(others) {
            let text = self.spell(tree, dialect);
            if !seen.contains(&text) && matches!(tree.spelling, Spelling::Instruction(_)) {
                add(&format!("in {name}"), vec![text.clone()]);
                seen.push(text);
            }
        }
        rows
    }

    fn effect(&self, tree: &Tree, rule: &Rule) -> Vec<String> {
        let own = match (&rule.effect, &rule.meaning[..]) {
            (None, _) => "not described",
            (_, "") => "none",
            (_, text) => text,
        };
        let values =
            choices(self.cpu, tree).into_iter().filter(|(name, _, rule)| !["", name].contains(&&*rule.meaning));
        let values = values.map(|(name, _, rule)| format!("where {name} is {}", rule.meaning));
        std::iter::once(own.to_owned()).chain(values).collect()
    }

    fn cycles(&self, tree: &Tree, rule: &Rule) -> String {
        let least = rule.cycles + choices(self.cpu, tree).iter().map(|(.., rule)| rule.cycles).sum::<u32>();
        let known = self.instance.map_or(rule, |instance| &instance.instruction.rule);
        let mut forms = Vec::new();
        add_open_forms(self.cpu, tree, &mut forms);
        let mut open = forms.iter().flat_map(|&form| &self.cpu.forms[form].alternatives);
        let varies = known.effect.as_ref().is_some_and(|effect| adds_cycles(&effect.statements))
            || open.any(|&alternative| self.cpu.rules[alternative].cycles > 0);
        let delay = if rule.delay > 0 { format!("; a jump waits for {} more", rule.delay) } else { String::new() };
        format!("{least}{}{delay}", if varies { " or more" } else { "" })
    }

    fn line(&self, tree: &Tree, line: &[LinePiece]) -> String {
        let operands = self.cpu.syntax_of(tree.spelling).1;
        let piece = |piece: &LinePiece| match piece {
            LinePiece::Text(text) => text.clone(),
            LinePiece::Operand(id) if let Branch::Chosen(inner) = &tree.operands[*id] => self.spell(inner, None),
            LinePiece::Operand(id) => format!("{{{}}}", operands[*id].name),
            LinePiece::Value(formula) => format!("{{{}}}", formula_text(formula, operands)),
        };
        line.iter().map(piece).collect()
    }

    fn fields<'t>(&self, tree: &'t Tree) -> Vec<Placed<'t>> {
        let (cpu, mut placed) = (self.cpu, Vec::new());
        let drops_prefix = self.instance.is_some_and(|instance| instance.instruction.rule.prefix == Prefix::Dropped);
        let mut units = self.instance.map(|instance| &instance.units[..]);
        for (index, word) in tree.fields(cpu, drops_prefix).into_iter().enumerate() {
            let word_width: Width = word.iter().filter_map(|field| field.width).sum();
            let own =
                units.as_mut().and_then(|units| units.split_off(..(word_width / cpu.code_memory().unit) as usize));
            let (bits, mut low) = (own.map(|own| cpu.join_units(cpu.code, own)), word_width);
            for field in word {
                let width = field.width.unwrap_or(0);
                low -= width;
                let present = bits.map(|bits| bits >> low & mask(width));
                let (value, meaning) = match field.content {
                    Content::Fixed(value, _) if field.name.is_empty() => (Some(value), String::new()),
                    Content::Fixed(value, owner) => (Some(value), self.spell(owner, self.dialect)),
                    Content::Ignored => (present, String::new()),
                    Content::Operand(owner, id) => {
                        (present.filter(|_| self.is_known(owner, id)), self.operand(owner, id, self.dialect))
                    }
                };
                placed.push(Placed { field, word: index + 1, word_width, low, value, meaning });
            }
        }
        placed
    }

    fn is_known(&self, tree: &Tree, id: OperandId) -> bool {
        match (&tree.operands[id], self.instance) {
            (Branch::Leaf(leaf), Some(instance)) => instance.unknown[leaf.index()].is_none(),
            _ => false,
        }
    }
}
