//! Other ways to write the same instructions. Only assembly text knows of them: the decoder, the
//! emulator and the compiler see each instruction once, in the description's own spelling.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Cpu, FormId, OperandId, RuleId, Spelling, SyntaxPiece};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DialectId(u32);
entity_impl!(DialectId, "dialect");

#[derive(Clone, Debug, Default)]
pub struct Dialect {
    pub name: String,
    /// The earlier dialect whose spellings serve where this has none.
    pub like: Option<DialectId>,
    /// Its spellings are accepted whichever dialect is chosen.
    pub is_always_read: bool,
    /// They replace those of the `syntax` block.
    pub comments: Option<Vec<String>>,
    /// Starts a hexadecimal number, and so is left out where a syntax has it.
    pub hexadecimal: Option<u8>,
    /// Before a name, each defines a label at the start of a statement, and is passed over elsewhere.
    pub label_marks: Vec<String>,
    /// Text that is read as other text, which is no longer.
    pub replacements: Vec<(String, String)>,
}

/// What a rule that is nothing but a syntax stands for.
#[derive(Clone, Debug)]
pub struct Respelling {
    /// An instruction, an alternative or a pseudo-instruction.
    pub of: Spelling,
    /// Its operand for each of the rule's.
    pub operands: PrimaryMap<OperandId, OperandId>,
}

/// What the assembler tries, in order.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    pub spellings: Vec<Spelling>,
    pub alternatives: PrimaryMap<FormId, Vec<RuleId>>,
}

/// Wherever a dialect is optional, `None` is the description's own.
#[derive(Clone, Debug, Default)]
pub struct Dialects {
    pub all: PrimaryMap<DialectId, Dialect>,
    pub respellings: FxHashMap<RuleId, Respelling>,
    /// The dialect of each thing that only one has.
    pub owners: FxHashMap<Spelling, DialectId>,
    /// That of every dialect together.
    pub vocabulary: Vocabulary,
}

impl Dialects {
    pub fn named(&self, name: &str) -> Option<DialectId> {
        self.all.iter().find(|(_, dialect)| dialect.name == name).map(|(id, _)| id)
    }

    fn lineage(&self, dialect: Option<DialectId>) -> impl Iterator<Item = DialectId> + '_ {
        std::iter::successors(dialect, |&id| self.all[id].like)
    }

    pub fn respelling(&self, spelling: Spelling) -> Option<&Respelling> {
        if let Spelling::Instruction(rule) = spelling { self.respellings.get(&rule) } else { None }
    }

    /// Whether this is neither a further spelling nor only for some dialect.
    pub(crate) fn is_original(&self, spelling: Spelling) -> bool {
        self.respelling(spelling).is_none() && !self.owners.contains_key(&spelling)
    }

    /// What a source in a dialect may use.
    pub fn vocabulary(&self, dialect: Option<DialectId>) -> Vocabulary {
        let is_read = |spelling: Spelling| {
            let is_chosen = |&owner| self.all[owner].is_always_read || self.lineage(dialect).any(|id| id == owner);
            self.owners.get(&spelling).is_none_or(is_chosen)
        };
        let those = |rules: &Vec<RuleId>| {
            rules.iter().copied().filter(|&rule| is_read(Spelling::Instruction(rule))).collect::<Vec<_>>()
        };
        Vocabulary {
            spellings: self.vocabulary.spellings.iter().copied().filter(|&spelling| is_read(spelling)).collect(),
            alternatives: self.vocabulary.alternatives.values().map(those).collect(),
        }
    }
}

impl Cpu {
    /// How a dialect prefers to write something, in terms of the original's operands.
    pub fn syntax_in(&self, dialect: Option<DialectId>, spelling: Spelling) -> Vec<SyntaxPiece> {
        let dialects = &self.dialects;
        let first_of = |dialect: DialectId| {
            let is_owned = |rule: RuleId| dialects.owners.get(&Spelling::Instruction(rule)) == Some(&dialect);
            let own = dialects.respellings.iter().filter(|&(&rule, other)| other.of == spelling && is_owned(rule));
            own.min_by_key(|&(&rule, _)| rule)
        };
        let owner = dialects.owners.get(&spelling);
        let respelt = dialects.lineage(dialect).take_while(|dialect| Some(dialect) != owner).find_map(first_of);
        let mark = dialect.and_then(|dialect| dialects.all[dialect].hexadecimal).map(char::from);
        let piece = |piece: &SyntaxPiece| match piece {
            SyntaxPiece::Text(text) => SyntaxPiece::Text(text.replace(|letter| Some(letter) == mark, "")),
            &SyntaxPiece::Operand(id) => SyntaxPiece::Operand(respelt.map_or(id, |(_, other)| other.operands[id])),
        };
        self.syntax_of(respelt.map_or(spelling, |(&rule, _)| Spelling::Instruction(rule))).0.iter().map(piece).collect()
    }
}
