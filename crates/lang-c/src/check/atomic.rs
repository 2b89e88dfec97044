//! The `__atomic` and `__sync` functions, as accesses to an `_Atomic` object.
//!
//! There is one processor, so every memory order is met by keeping interrupts out and memory
//! accesses in order. Order arguments are only evaluated.

use isacc_bits::{Binary, WIDEST};
use isacc_source::Span;

use super::{Checked, Checker, Destination, Operator};
use crate::tree::{Expression, Intrinsic};
use crate::types::{Qualifiers, Type};

#[derive(Clone, Copy)]
pub enum Atomic {
    Load {
        by_address: bool,
    },
    Store {
        by_address: bool,
    },
    Exchange {
        by_address: bool,
    },
    CompareExchange {
        by_address: bool,
    },
    /// With `inverts`, the result of the operation is complemented.
    Modify {
        operation: Binary,
        inverts: bool,
        yields_old: bool,
    },
    Swap {
        yields_old: bool,
    },
    TestAndSet,
    /// Stores zero, in one unit or in the whole object.
    Clear {
        whole: bool,
    },
    Fence,
    IsLockFree,
}

impl Atomic {
    pub(super) fn named(name: &str) -> Option<Atomic> {
        use Atomic::*;
        let name = name.strip_prefix("__atomic_").or(name.strip_prefix("__sync_"))?;
        let by_address = !name.ends_with("_n");
        Some(match name.strip_suffix("_n").unwrap_or(name) {
            "load" => Load { by_address },
            "store" => Store { by_address },
            "exchange" => Exchange { by_address },
            "compare_exchange" => CompareExchange { by_address },
            "lock_test_and_set" => Exchange { by_address: false },
            "bool_compare_and_swap" => Swap { yields_old: false },
            "val_compare_and_swap" => Swap { yields_old: true },
            "test_and_set" => TestAndSet,
            "clear" => Clear { whole: false },
            "lock_release" => Clear { whole: true },
            "thread_fence" | "signal_fence" | "synchronize" => Fence,
            "always_lock_free" | "is_lock_free" => IsLockFree,
            _ => {
                let before = name.strip_prefix("fetch_and_").or(name.strip_prefix("fetch_"));
                let word = before.or(name.strip_suffix("_and_fetch")).or(name.strip_suffix("_fetch"))?;
                let operation = match word {
                    "nand" => Binary::And,
                    "add" | "sub" | "and" | "or" | "xor" => Binary::named(word)?,
                    _ => return None,
                };
                Modify { operation, inverts: word == "nand", yields_old: before.is_some() }
            }
        })
    }
}

impl Checker<'_> {
    pub(super) fn atomic(&mut self, atomic: Atomic, arguments: &[Expression], span: Span) -> Checked<Expression> {
        use Atomic::*;
        let mut arguments = arguments.to_vec();
        if let (Exchange { by_address: true } | CompareExchange { by_address: true }, [_, _, _, ..]) =
            (atomic, &arguments[..])
        {
            for pointer in &mut arguments[..3] {
                *pointer = self.pointer_to_bits(*pointer, span)?;
            }
        }
        let arguments = &arguments[..];
        let (result, orders) = match (atomic, arguments) {
            (Fence, orders) => (self.intrinsic(Intrinsic::Fence, &[], Type::VOID, span), orders),
            (IsLockFree, [_, _]) => (self.constant(Type::BOOL, 1, span), arguments),
            (_, &[pointer, ref rest @ ..]) => {
                let object =
                    self.atomic_object(pointer, matches!(atomic, TestAndSet | Clear { whole: false }), span)?;
                self.atomic_access(atomic, object, rest, span)?
            }
            _ => return self.wrong_argument_count(span),
        };
        self.after_all(orders, result)
    }

    /// Floats and structs are exchanged and compared as integers of their size.
    fn pointer_to_bits(&mut self, pointer: Expression, span: Span) -> Checked<Expression> {
        let object = self.dereference(pointer, span)?;
        let of = self.type_of(object);
        match self.types.size(of).map(|size| size * u64::from(self.types.layout.unit)) {
            Some(width) if (1..=WIDEST.into()).contains(&width) => {
                let bits = self.types.integer_of_width(width as u32, false).aligned(self.types.alignment(of));
                let target = self.types.pointer(bits.qualified(of.qualifiers.without(Qualifiers::ATOMIC)));
                self.cast(pointer, target, span)
            }
            _ => self.wrong_type(object, &format!("this operation needs an object of 1 to {WIDEST} bits")),
        }
    }

    fn atomic_object(&mut self, pointer: Expression, is_unit: bool, span: Span) -> Checked<Expression> {
        let object = self.dereference(pointer, span)?;
        let of = if is_unit { Type::CHAR } else { self.type_of(object) };
        if self.types.size(of).is_none() || self.types.element(of).is_some() {
            return self.wrong_type(object, "an atomic operation needs a scalar or a struct");
        }
        let atomic = self.types.pointer(of.qualified(Qualifiers::ATOMIC));
        let pointer = self.cast(pointer, atomic, span)?;
        self.dereference(pointer, span)
    }

    /// Gives the result, and the arguments that were not needed for it.
    fn atomic_access<'b>(
        &mut self,
        atomic: Atomic,
        object: Expression,
        rest: &'b [Expression],
        span: Span,
    ) -> Checked<(Expression, &'b [Expression])> {
        use Atomic::*;
        let (result, used) = match (atomic, rest) {
            (Load { by_address: false }, [_]) => (self.value(object)?, 0),
            (Load { by_address: true }, &[result, _]) => (self.store_through(result, object, span)?, 1),
            (Store { by_address }, &[value, _]) => {
                let value = self.operand(value, by_address, span)?;
                let store = self.assign(object, value)?;
                (self.convert(store, Type::VOID), 1)
            }
            (Exchange { by_address: false }, &[value, ..]) => (self.exchange(object, value, span)?, 1),
            (Exchange { by_address: true }, &[value, result, _]) => {
                let value = self.dereference(value, span)?;
                let old = self.exchange(object, value, span)?;
                (self.store_through(result, old, span)?, 2)
            }
            (CompareExchange { by_address }, &[expected, desired, _, _, _]) => {
                let desired = self.operand(desired, by_address, span)?;
                let expected = self.value(expected)?;
                let (first, again) = self.temporary(expected);
                let expected = self.dereference(first, span)?;
                let (succeeded, old) = self.compare_and_swap(object, expected, desired, span)?;
                let report = self.store_through(again, old, span)?;
                let [no, yes] = [0, 1].map(|bits| self.constant(Type::BOOL, bits, span));
                let failure = self.after(report, no);
                let outcome = self.conditional(succeeded, Some(yes), failure, span)?;
                (self.convert(outcome, Type::BOOL), 2)
            }
            (Swap { yields_old }, &[expected, desired, ..]) => {
                let (succeeded, old) = self.compare_and_swap(object, expected, desired, span)?;
                (if yields_old { self.after(succeeded, old) } else { self.convert(succeeded, Type::BOOL) }, 2)
            }
            (Modify { operation, inverts, yields_old }, &[value, ..]) => {
                let of = self.type_of(object).plain();
                if self.types.is_float(of) {
                    return self.wrong_type(object, "this operation needs an integer or a pointer");
                }
                // As in GCC, the operand of a pointer counts units and is not scaled.
                let value = self.cast(value, of, span)?;
                let compute = |checker: &mut Self, old, value| {
                    let result = checker.operation(operation, old, value, span);
                    let ones = checker.constant(of, u128::MAX, span);
                    Ok(if inverts { checker.operation(Binary::Xor, result, ones, span) } else { result })
                };
                (self.update(object, value, yields_old, span, compute)?, 1)
            }
            (TestAndSet, [_]) => {
                let one = self.constant(Type::INT, 1, span);
                let old = self.exchange(object, one, span)?;
                (self.convert(old, Type::BOOL), 0)
            }
            (Clear { .. }, _) => {
                let zero = self.constant(Type::INT, 0, span);
                let store = self.assign(object, zero)?;
                (self.convert(store, Type::VOID), 0)
            }
            _ => return self.wrong_argument_count(span),
        };
        Ok((result, &rest[used..]))
    }

    fn operand(&mut self, argument: Expression, by_address: bool, span: Span) -> Checked<Expression> {
        if by_address { self.dereference(argument, span) } else { Ok(argument) }
    }

    fn store_through(&mut self, pointer: Expression, value: Expression, span: Span) -> Checked<Expression> {
        let place = self.dereference(pointer, span)?;
        let store = self.assign(place, value)?;
        Ok(self.convert(store, Type::VOID))
    }

    fn exchange(&mut self, object: Expression, value: Expression, span: Span) -> Checked<Expression> {
        self.update(object, value, true, span, |_, _, value| Ok(value))
    }

    /// Gives the test of success, and the old value, to be read after that test.
    fn compare_and_swap(
        &mut self,
        object: Expression,
        expected: Expression,
        desired: Expression,
        span: Span,
    ) -> Checked<(Expression, Expression)> {
        let of = self.modifiable(object)?;
        if !self.types.is_integer(of) && !self.types.is_pointer(of) {
            return self.wrong_type(object, "compare-and-swap needs an integer or a pointer");
        }
        let address = self.address(object, span)?;
        let expected = self.coerce(expected, of, Destination::Argument(1))?;
        let desired = self.coerce(desired, of, Destination::Argument(2))?;
        let (expected, again) = self.temporary(expected);
        let swap = self.intrinsic(Intrinsic::CompareAndSwap, &[address, expected, desired], of, span);
        let (swap, old) = self.temporary(swap);
        Ok((self.arithmetic(Operator::Equal, swap, again, span)?, old))
    }
}
