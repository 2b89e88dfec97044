//! An instruction as the description has it, before its forms are spliced in: for telling people about it.

use cranelift_entity::{EntityRef, PrimaryMap};
use isacc_bits::Width;

use crate::{Cpu, DialectId, OperandId, OperandKind, Piece, Prefix, Rule, RuleId, Spelling, SyntaxPiece};

/// An instruction, an alternative or a pseudo-instruction, and what is known of its operands.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    pub spelling: Spelling,
    pub operands: PrimaryMap<OperandId, Branch>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Branch {
    /// Nothing is known.
    Open,
    /// It is this operand of a flat rule.
    Leaf(OperandId),
    Chosen(Tree),
}

/// Neighbouring bits of a word that have one purpose.
#[derive(Clone, Debug)]
pub struct BitField<'a> {
    /// An operand, some bits of one as in `i[7:4]`, or a form's part as in `s.mode`. Empty for the instruction's own bits.
    pub name: String,
    /// `None` when it depends on an alternative that is not chosen.
    pub width: Option<Width>,
    pub content: Content<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// With the rule or alternative that fixes them.
    Fixed(u128, &'a Tree),
    Ignored,
    /// Bits of an operand of this tree.
    Operand(&'a Tree, OperandId),
}

impl Tree {
    pub fn open(cpu: &Cpu, spelling: Spelling) -> Tree {
        Tree { spelling, operands: cpu.syntax_of(spelling).1.values().map(|_| Branch::Open).collect() }
    }

    /// What a flat rule was made from.
    pub fn of_flat(cpu: &Cpu, flat: &Rule) -> Option<Tree> {
        Tree::grow(cpu, &mut flat.origin.iter(), &mut 0)
    }

    fn grow(cpu: &Cpu, choices: &mut std::slice::Iter<RuleId>, leaves: &mut usize) -> Option<Tree> {
        let (rule, mut operands) = (*choices.next()?, PrimaryMap::new());
        for operand in cpu.rules[rule].operands.values() {
            operands.push(match operand.kind {
                OperandKind::Form(_) => Branch::Chosen(Tree::grow(cpu, choices, leaves)?),
                _ => Branch::Leaf(OperandId::new(std::mem::replace(leaves, *leaves + 1))),
            });
        }
        Some(Tree { spelling: Spelling::Instruction(rule), operands })
    }

    /// The syntax in a dialect. `operand` spells each operand that is not a chosen form, given its tree.
    pub fn spell(
        &self,
        cpu: &Cpu,
        dialect: Option<DialectId>,
        operand: &mut dyn FnMut(&Tree, OperandId) -> String,
    ) -> String {
        let mut text = String::new();
        for piece in cpu.syntax_in(dialect, self.spelling) {
            let next = match piece {
                SyntaxPiece::Text(literal) => literal,
                SyntaxPiece::Operand(id) if let Branch::Chosen(tree) = &self.operands[id] => {
                    tree.spell(cpu, dialect, operand)
                }
                SyntaxPiece::Operand(id) => operand(self, id),
            };
            if next.starts_with('-') && text.ends_with('+') {
                text.pop();
            }
            text += &next;
        }
        text
    }

    /// The fields of each word, from the most significant. Empty words are left out, and so is the
    /// optional one with `drops_prefix`. A pseudo-instruction has none.
    pub fn fields<'a>(&'a self, cpu: &Cpu, drops_prefix: bool) -> Vec<Vec<BitField<'a>>> {
        let Spelling::Instruction(rule) = self.spelling else { return Vec::new() };
        let is_dropped =
            |word| matches!(cpu.rules[rule].prefix, Prefix::Optional(own, _) if drops_prefix && own == word);
        let word = |index| {
            let mut fields = Vec::new();
            self.add_fields(cpu, index, ["", ""], &mut fields);
            Some(fields).filter(|fields| !fields.is_empty() && !is_dropped(index))
        };
        (0..cpu.rules[rule].encoding.words.len()).filter_map(word).collect()
    }

    /// `names` are those of the instruction's operand that this tree fills, and of the part.
    fn add_fields<'a>(&'a self, cpu: &Cpu, word: usize, names: [&str; 2], fields: &mut Vec<BitField<'a>>) {
        let Spelling::Instruction(rule) = self.spelling else { return };
        let rule = &cpu.rules[rule];
        // An alternative that is nothing but an operand goes by the name that the instruction gives it.
        let is_bare = rule.syntax.len() == 1 && !names[0].is_empty();
        let name_of = |id: OperandId| if is_bare { names[0] } else { &rule.operands[id].name };
        for &piece in &rule.encoding.words[word] {
            let some_of = |id, low: Width, whole: Width| {
                let name = match (name_of(id), piece.width()) {
                    (name, width) if low == 0 && width >= whole => name.to_owned(),
                    (name, 1) => format!("{name}[{low}]"),
                    (name, width) => format!("{name}[{}:{low}]", low + width - 1),
                };
                (name, Content::Operand(self, id))
            };
            let (name, content) = match piece {
                Piece::Fixed { value, .. } => (names[1].to_owned(), Content::Fixed(value, self)),
                Piece::Ignored { .. } => (String::new(), Content::Ignored),
                Piece::Register { operand, low, .. } => match rule.operands[operand].kind {
                    OperandKind::Register(file) => some_of(operand, low, cpu.files[file].bits),
                    _ => some_of(operand, low, 0),
                },
                Piece::Field { field, low, .. } => {
                    let field = &rule.encoding.fields[field];
                    some_of(field.operand, low, field.size.width)
                }
                Piece::Part { operand, part } => {
                    self.add_part(cpu, (operand, part), name_of(operand), fields);
                    continue;
                }
            };
            push_joined(fields, BitField { name, width: Some(piece.width()), content });
        }
    }

    fn add_part<'a>(&'a self, cpu: &Cpu, (id, part): (OperandId, usize), own: &str, fields: &mut Vec<BitField<'a>>) {
        let OperandKind::Form(form) = cpu.syntax_of(self.spelling).1[id].kind else { return };
        let name = format!("{own}.{}", cpu.forms[form].parts[part]);
        let name = name.trim_end_matches('.');
        match (&self.operands[id], cpu.forms[form].widths[part]) {
            (Branch::Chosen(tree), _) => tree.add_fields(cpu, part, [own, name], fields),
            (_, Some(0)) => {}
            (_, width) => fields.push(BitField { name: name.to_owned(), width, content: Content::Operand(self, id) }),
        }
    }
}

fn push_joined<'a>(fields: &mut Vec<BitField<'a>>, field: BitField<'a>) {
    if let Some(last) = fields.last_mut().filter(|last| last.name == field.name)
        && let (Content::Fixed(high, _), Content::Fixed(low, _)) = (&mut last.content, field.content)
        && let (Some(width), Some(more)) = (&mut last.width, field.width)
    {
        (*high, *width) = (*high << more | low, *width + more);
    } else {
        fields.push(field);
    }
}
