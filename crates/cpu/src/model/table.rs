//! Operand types whose values are scattered, such as bit masks. The description gives the value of
//! each code; the code of a value is found by listing them all, the first time that one is needed.

use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use isacc_bits::{Width, mask, signed, wrap};
use rustc_hash::FxHashMap;

use crate::{Arithmetic, Formula, Signedness, Size};

#[derive(Debug)]
pub struct Table {
    pub name: String,
    /// The type of its values.
    pub size: Size,
    /// The widths of the parts of a code, from the most significant.
    parts: Vec<Width>,
    /// The condition and the value, with each distinct part of them once, after those that it uses.
    nodes: Vec<Node>,
    condition: usize,
    value: usize,
    codes: OnceLock<FxHashMap<u64, u16>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Node {
    Constant(i128),
    Part(usize),
    Binary(Arithmetic, usize, usize),
    SignExtend(usize, Width),
}

fn list(formula: &Formula, nodes: &mut Vec<Node>, known: &mut FxHashMap<Node, usize>) -> Option<usize> {
    let node = match formula {
        Formula::Constant(value) => Node::Constant(*value),
        Formula::Operand(part) => Node::Part(part.index()),
        Formula::Binary(operation, sides) => {
            Node::Binary(*operation, list(&sides[0], nodes, known)?, list(&sides[1], nodes, known)?)
        }
        Formula::SignExtend(value, width) => Node::SignExtend(list(value, nodes, known)?, *width),
        Formula::Pc | Formula::Next | Formula::Literal(_) | Formula::Option(_) => return None,
    };
    Some(*known.entry(node).or_insert_with(|| {
        nodes.push(node);
        nodes.len() - 1
    }))
}

impl Table {
    pub(crate) const WIDEST_CODE: Width = u16::BITS;

    /// The operands of the formulas are the parts. `None` if they use anything else.
    pub fn new(name: String, size: Size, parts: Vec<Width>, condition: &Formula, value: &Formula) -> Option<Table> {
        let (mut nodes, mut known) = (Vec::new(), FxHashMap::default());
        let (condition, value) = (list(condition, &mut nodes, &mut known)?, list(value, &mut nodes, &mut known)?);
        Some(Table { name, size, parts, nodes, condition, value, codes: OnceLock::new() })
    }

    /// The bits of a code.
    pub fn width(&self) -> Width {
        self.parts.iter().sum()
    }

    /// How many steps it takes to list the values.
    pub fn work(&self) -> usize {
        self.nodes.len() << self.width()
    }

    /// `None` for a code that stands for nothing.
    pub fn value(&self, code: u128) -> Option<i128> {
        let bits = self.bits(code, &mut Vec::new())?.into();
        Some(if self.size.signedness == Signedness::Signed { signed(bits, self.size.width) } else { bits as i128 })
    }

    /// The lowest code of a value.
    pub fn code(&self, value: i128) -> Option<u128> {
        let codes = self.codes.get_or_init(|| {
            let mut results = Vec::new();
            let codes = (0..=mask(self.width())).rev();
            codes.filter_map(|code| Some((self.bits(code, &mut results)?, code as u16))).collect()
        });
        let code = codes.get(&(wrap(value, self.size.width) as u64))?;
        self.size.range().contains(&value).then_some((*code).into())
    }

    fn bits(&self, code: u128, results: &mut Vec<i128>) -> Option<u64> {
        results.clear();
        for &node in &self.nodes {
            results.push(match node {
                Node::Constant(value) => value,
                Node::Part(index) => {
                    (code >> self.parts[index + 1..].iter().sum::<Width>() & mask(self.parts[index])) as i128
                }
                Node::Binary(operation, left, right) => operation.apply(results[left], results[right])?,
                Node::SignExtend(value, width) => signed(results[value] as u128, width),
            });
            if results.get(self.condition) == Some(&0) {
                return None;
            }
        }
        Some(wrap(results[self.value], self.size.width) as u64)
    }
}
