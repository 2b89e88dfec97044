//! Aggregate results that come back as words: whole in registers, or member by member.

use isacc_ir::{Returned, Shape};

use super::{Address, Builder, Integer, Words};
use crate::convention::Convention;
use crate::registers::RegisterSet;

impl Builder<'_> {
    /// The place of a result word for which no register was left. They descend from the address that is passed.
    fn extra_result(&self, highest: &Address, index: u64) -> Address {
        highest.plus((index * self.target.word_size()).wrapping_neg())
    }

    /// The callee's side: hands over the aggregate at `address`, and gives the registers that it is in.
    pub fn return_aggregate(
        &mut self,
        convention: &Convention,
        shape: &Shape,
        address: &Address,
        extra: Option<&Address>,
    ) -> RegisterSet {
        if !convention.result_pieces.is_empty() {
            let values = self.load_pieces(address, shape, &convention.result_pieces);
            self.packed(values).into_iter().for_each(|(register, contents)| self.write(register, contents));
            return convention.result_set();
        }
        let mut words = Words::new();
        if shape.returned == Returned::Whole {
            words = self.load_aggregate(address, shape);
        } else {
            for &(offset, member) in &shape.scalars {
                let value = self.load(&address.plus(offset), member.width(), self.member_access(shape, offset), false);
                let value = self.filled(&value, false);
                words.extend(self.reordered(value.words));
            }
        }
        let status = convention.status.and_then(|register| Some((register, words.pop()?)));
        let registers = convention.result_list();
        for (index, &word) in words[registers.len()..].iter().enumerate() {
            let place = self.extra_result(extra.unwrap_or(address), index as u64);
            self.store(&place, &Integer::word(word, self.word), self.word_access());
        }
        registers.into_iter().zip(words).chain(status).for_each(|(register, word)| self.write(register, word));
        convention.result_set()
    }

    /// The caller's side, straight after the call.
    pub(super) fn receive_aggregate(
        &mut self,
        convention: &Convention,
        shape: &Shape,
        address: &Address,
        extra: Option<&Address>,
    ) {
        if !convention.result_pieces.is_empty() {
            let contents = self.read_pieces(&convention.result_pieces);
            return self.store_pieces(address, shape, &convention.result_pieces, &contents);
        }
        let mut words = self.read_all(&convention.result_list());
        let status = self.read_all(convention.status.as_slice());
        for index in 0..convention.extra_results {
            let place = self.extra_result(extra.unwrap_or(address), index);
            words.extend(self.load(&place, self.word, self.word_access(), false).words);
        }
        words.extend(status);
        if shape.returned == Returned::Whole {
            return self.store_aggregate(address, shape, &words);
        }
        let mut words = words.into_iter();
        for &(offset, member) in &shape.scalars {
            let value = Integer {
                words: self.reordered(words.by_ref().take(self.target.words(member.width())).collect()),
                width: member.width(),
            };
            self.store(&address.plus(offset), &value, self.member_access(shape, offset));
        }
    }
}
