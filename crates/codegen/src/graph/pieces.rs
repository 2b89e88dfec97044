//! Arguments and results that are passed part by part, because some part goes in a float register.

use isacc_bits::Binary;
use isacc_ir::{Access, Shape, Type};
use itertools::Itertools;

use super::{Address, Builder, Integer, Node, Operation};
use crate::convention::{Piece, is_float};
use crate::registers::Physical;

impl Builder<'_> {
    pub fn member_access(&self, shape: &Shape, offset: u64) -> Access {
        Access::aligned(1 << (shape.alignment | offset).trailing_zeros())
    }

    pub fn load_typed(&mut self, address: &Address, value: Type, access: Access) -> Integer {
        if is_float(value) {
            self.load_float(address, value.width(), access)
        } else {
            self.load(address, value.width(), access, false)
        }
    }

    pub fn load_pieces(&mut self, address: &Address, shape: &Shape, pieces: &[Piece]) -> Vec<(Piece, Integer)> {
        let load = |&piece: &Piece| {
            (piece, self.load_typed(&address.plus(piece.offset), piece.value, self.member_access(shape, piece.offset)))
        };
        pieces.iter().map(load).collect()
    }

    pub fn store_pieces(&mut self, address: &Address, shape: &Shape, pieces: &[Piece], contents: &[Node]) {
        for (piece, &contents) in pieces.iter().zip(contents) {
            let value = self.unpacked(piece, contents);
            self.store(&address.plus(piece.offset), &value, self.member_access(shape, piece.offset));
        }
    }

    /// What each register must hold. Two floats that share one are joined.
    pub fn packed(&mut self, mut values: Vec<(Piece, Integer)>) -> Vec<(Physical, Node)> {
        values.sort_by_key(|(piece, _)| (piece.register, piece.is_upper));
        let contents = |sharers: &[(Piece, Integer)]| {
            let (piece, last) = &sharers[sharers.len() - 1];
            let value = if piece.is_upper {
                let [low, high] = [&sharers[0].1, last].map(|half| self.bits(half));
                let [low, high] = [low, high].map(|half| self.resize(&half, 2 * last.width, false));
                let high = self.shift_by(Binary::ShiftLeft, &high, last.width);
                self.wide(Binary::Or, &low, &high)
            } else {
                last.clone()
            };
            (piece.register, if is_float(piece.value) { self.floated(&value) } else { value }.words[0])
        };
        values.chunk_by(|first, second| first.0.register == second.0.register).map(contents).collect()
    }

    pub fn read_pieces(&mut self, pieces: &[Piece]) -> Vec<Node> {
        pieces.iter().map(|piece| self.append(Operation::Read(piece.register), &[])).collect_vec()
    }

    /// A piece's value, from what its register holds.
    pub fn unpacked(&mut self, piece: &Piece, contents: Node) -> Integer {
        let width = piece.value.width();
        if !piece.is_upper {
            return Integer::word(contents, width);
        }
        let both = self.bits(&Integer::word(contents, 2 * width));
        let upper = self.shift_by(Binary::ShiftRightUnsigned, &both, width);
        self.resize(&upper, width, false)
    }
}
