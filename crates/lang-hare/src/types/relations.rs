//! Which types convert to which: by assignment, by a cast, and as the operands of an operator.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Flexible, Kind, Length, Type, Types};

impl Types {
    pub fn is_assignable(&self, to: Type, from: Type) -> bool {
        if to == from || from == Type::NEVER || from == Type::UNDEFINED {
            return true;
        } else if self.members(to).is_some() {
            return self.is_subset(from, to) || self.member_for(to, from).is_some();
        }
        let integer_width = |of, signed| match *self.storage(of) {
            Kind::Integer { is_signed, width } if is_signed == signed => Some(width),
            _ => None,
        };
        match (self.underlying(to), self.underlying(from)) {
            (Kind::Void, Kind::Void) => self.is_error(to) == self.is_error(from),
            _ if self.bare(to) == self.bare(from) => true,
            (_, &Kind::Flexible(flexible)) => self.takes_literal(to, flexible),
            (_, &Kind::Enum(_, storage)) if storage == self.bare(to) => true,
            (&Kind::Integer { is_signed, width }, _) => {
                self.bare(to) != Type::UINTPTR && integer_width(from, is_signed).is_some_and(|from| from <= width)
            }
            (Kind::Float(64), Kind::Float(_)) | (Kind::Pointer { nullable: true, .. }, Kind::Null) => true,
            (&Kind::Pointer { target, nullable }, &Kind::Pointer { target: source, nullable: may_be_null }) => {
                (nullable || !may_be_null) && self.can_point_to(target, source)
            }
            (&Kind::Slice(element), &Kind::Slice(source) | &Kind::Array(source, Length::Known(_))) => {
                element == source || element == Type::OPAQUE
            }
            (Kind::Slice(_), &Kind::Pointer { target, nullable: false }) => {
                self.length(target).is_some() && self.is_assignable(to, target)
            }
            (&Kind::Array(element, Length::Known(room)), &Kind::Array(source, Length::Expanding(count))) => {
                element == source && count <= room + 1
            }
            _ => false,
        }
    }

    fn takes_literal(&self, to: Type, literal: Flexible) -> bool {
        let fits = |value| self.wrapped(value, to) == value;
        match (literal, self.storage(to)) {
            // `-1` is how all ones is written for an unsigned type.
            (Flexible::Integer(_, greatest), Kind::Integer { is_signed: false, .. }) => fits(greatest.max(0)),
            (Flexible::Integer(least, greatest), Kind::Integer { .. }) => fits(least) && fits(greatest),
            (Flexible::Rune(greatest), Kind::Integer { .. } | Kind::Rune) => fits(greatest),
            (literal, to) => matches!((literal, to), (Flexible::Float, Kind::Float(_))),
        }
    }

    /// Whether the address of a `source` may be taken for that of a `target`.
    fn can_point_to(&self, target: Type, source: Type) -> bool {
        let is_alike = match (self.underlying(target), self.underlying(source)) {
            (&Kind::Array(element, Length::Unbounded), &Kind::Array(other, _)) => element == other,
            (Kind::Array(..), _) => self.bare(target) == self.bare(source),
            (Kind::Function(one), Kind::Function(other)) => {
                (&one.parameters, one.variadic, one.result) == (&other.parameters, other.variadic, other.result)
            }
            _ => false,
        };
        target == source || target == Type::OPAQUE || is_alike || self.starts_with(source, target)
    }

    /// Whether a record has a field of this type at its start.
    fn starts_with(&self, record: Type, field: Type) -> bool {
        let (mut pending, mut seen) = (vec![record], FxHashSet::default());
        while let Some(outer) = pending.pop() {
            if matches!(self.underlying(outer), Kind::Record(_)) && seen.insert(outer) {
                pending.extend(self.parts(outer).into_iter().filter(|&(offset, _)| offset == 0).map(|(_, of)| of));
                if pending.iter().any(|&first| self.bare(first) == self.bare(field)) {
                    return true;
                }
            }
        }
        false
    }

    /// Whether both are tagged unions, and `whole` has every member of `part`.
    pub fn is_subset(&self, part: Type, whole: Type) -> bool {
        let both = self.members(part).zip(self.members(whole));
        both.is_some_and(|(part, whole)| part.iter().all(|member| whole.binary_search(member).is_ok()))
    }

    /// Whether a tagged union has a type as it is, directly or in a union inside it.
    fn encloses(&self, union: Type, of: Type, seen: &mut FxHashSet<Type>) -> bool {
        let Some(members) = self.members(union).filter(|_| seen.insert(union)) else { return false };
        self.is_subset(of, union) || members.iter().any(|&member| member == of || self.encloses(member, of, seen))
    }

    /// The member of a tagged union that a value of type `of` becomes. The best way of fitting
    /// that any member has decides, and only one member may have it.
    pub fn member_for(&self, union: Type, of: Type) -> Option<Type> {
        self.best_member(union, of, &mut FxHashMap::default())
    }

    /// Inner unions may be shared, so `takers` remembers which of them take the value.
    fn best_member(&self, union: Type, of: Type, takers: &mut FxHashMap<Type, bool>) -> Option<Type> {
        let (members, exact) = (self.members(union)?, self.default_of(of));
        if members.binary_search(&exact).is_ok() {
            return Some(exact);
        }
        let unmarked = |of| if let Kind::Error(inner) = *self.kind(of) { inner } else { of };
        let is_ordinary = |member| {
            !self.is_error(of)
                && !self.is_error(member)
                && self.members(member).is_none()
                && self.is_assignable(member, of)
        };
        let ways: [&mut dyn FnMut(Type) -> bool; 5] = [
            &mut |member| unmarked(member) == unmarked(of),
            &mut |member| self.encloses(member, of, &mut FxHashSet::default()),
            &mut |member| is_ordinary(member) && !matches!(self.underlying(member), Kind::Enum(..)),
            &mut |member| is_ordinary(member),
            &mut |member| self.member_takes(member, of, takers),
        ];
        let (first, second) = ways.into_iter().find_map(|fits| {
            let mut fitting = members.iter().copied().filter(|&member| fits(member));
            fitting.next().map(|first| (first, fitting.next()))
        })?;
        second.is_none().then_some(first)
    }

    /// [`Types::is_assignable`], for a member that neither is nor encloses `of`.
    fn member_takes(&self, member: Type, of: Type, takers: &mut FxHashMap<Type, bool>) -> bool {
        if self.members(member).is_none() || of == Type::NEVER || of == Type::UNDEFINED {
            return self.is_assignable(member, of);
        }
        takers.get(&member).copied().unwrap_or_else(|| {
            let takes = self.best_member(member, of, takers).is_some();
            takers.insert(member, takes);
            takes
        })
    }

    /// Whether `:` converts between two types that are not tagged unions, where assignment does not.
    pub fn is_castable(&self, to: Type, from: Type) -> bool {
        let is_address = |of| self.pointee(of).is_some() || self.bare(of) == Type::UINTPTR;
        let is_ordinal = |of| matches!(self.storage(of), Kind::Integer { .. } | Kind::Rune);
        let is_number = |of| self.is_integer(of) || self.is_float(of);
        self.bare(to) == self.bare(from)
            || is_number(to) && is_number(from)
            || is_ordinal(to) && is_ordinal(from)
            || is_address(to) && (is_address(from) || from == Type::NULL)
            || self.is_slice(to) && matches!(self.length(from), Some(Length::Known(_)))
            || self.is_slice(from) && (self.is_slice(to) || self.pointee(to).is_some())
    }

    /// The type in which an operator works on operands of these two.
    pub fn promote(&mut self, left: Type, right: Type) -> Option<Type> {
        if let Some(both) = self.flexible(left).zip(self.flexible(right)) {
            let merged = match both {
                (Flexible::Float, Flexible::Float) => Flexible::Float,
                (Flexible::Float, _) | (_, Flexible::Float) => return None,
                (Flexible::Rune(one), Flexible::Rune(other)) => Flexible::Rune(one.max(other)),
                (Flexible::Integer(least, greatest), other) | (other, Flexible::Integer(least, greatest)) => {
                    let (low, high) = other.bounds();
                    Flexible::Integer(least.min(low), greatest.max(high))
                }
            };
            return Some(self.intern(Kind::Flexible(merged)));
        }
        for (one, other) in [(left, right), (right, left)] {
            if other == Type::NEVER || self.flexible(other).is_some() {
                return (one == Type::NEVER || self.is_assignable(one, other)).then_some(one);
            } else if other == Type::NULL && self.pointee(one).is_some() {
                return Some(one);
            }
        }
        let is_plain = |of| matches!(self.kind(of), Kind::Integer { .. } | Kind::Rune | Kind::Float(_) | Kind::Str);
        match (self.storage(left), self.storage(right)) {
            _ if self.bare(left) == self.bare(right) => Some(if is_plain(left) { right } else { left }),
            (&Kind::Pointer { target, .. }, &Kind::Pointer { target: other, .. }) => {
                let is_related = self.can_point_to(target, other) || self.can_point_to(other, target);
                (is_related || self.bare(target) == self.bare(other)).then_some(left)
            }
            (Kind::Float(_), Kind::Float(_)) | (Kind::Rune, Kind::Rune) => self.wider(left, right),
            (Kind::Integer { is_signed, .. }, Kind::Integer { is_signed: other, .. }) if is_signed == other => {
                self.wider(left, right)
            }
            _ => None,
        }
    }

    /// At equal widths the more particular type wins, but two enums do not mix.
    fn wider(&self, left: Type, right: Type) -> Option<Type> {
        let is_enum = |of| matches!(self.underlying(of), Kind::Enum(..));
        let rank =
            |of| (self.lowered(of).width(), is_enum(of), self.bare(of) == Type::UINTPTR, self.bare(of) == Type::SIZE);
        match rank(left).cmp(&rank(right)) {
            Ordering::Greater => Some(left),
            Ordering::Equal if is_enum(left) => None,
            _ => Some(right),
        }
    }

    /// The type of an expression whose branches have these; `None` if a bare `null` has no pointer to join.
    pub fn reduce(&mut self, branches: &[Type]) -> Option<Type> {
        let mut results =
            Vec::from_iter(branches.iter().map(|&of| self.default_of(of)).filter(|&of| of != Type::NEVER));
        results.dedup();
        if let [only] = results[..]
            && !matches!(self.kind(only), Kind::Tagged(_))
        {
            return Some(only);
        }
        let mut members = self.flattened(results);
        let has_null = members.contains(&Type::NULL);
        members.retain(|&member| member != Type::NULL && member != Type::UNDEFINED);
        let mut pointers = FxHashSet::default();
        for index in 0..members.len() {
            if let Kind::Pointer { target, .. } = *self.kind(members[index]) {
                let nullable = self.intern(Kind::Pointer { target, nullable: true });
                pointers.insert(nullable);
                if has_null || members.contains(&nullable) {
                    members[index] = nullable;
                }
            }
        }
        (!has_null || pointers.len() == 1).then(|| self.union_of(members))
    }
}
