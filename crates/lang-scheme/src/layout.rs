//! How the values of each ground type are held in words.
//!
//! A recursive `data` type is a reference. Its first constructor without fields is zero, so that the end of a
//! list costs nothing. Any other `data` type is *flat*. With one constructor it is the words of its fields.
//! With several it is a tag, then as many plain words as any of them needs, then as many references.

use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::flow::{Class, KindId, ObjectKind};
use crate::tree::Declarations;
use crate::types::{DataId, Head, Substitution, TypeId, Types};

/// Flat types nest, so their sizes can be exponential.
pub const LARGEST_FLAT: usize = 1024;
const DEEPEST_FLAT: usize = 1000;

/// Where one constructor keeps its fields.
pub struct Variant {
    /// How many words each field has.
    pub widths: Vec<usize>,
    pub form: Form,
}

pub enum Form {
    Zero,
    Boxed(KindId),
    /// The tag, if there is one, and the index of each word of the fields.
    Flat(Option<i128>, Vec<usize>),
}

pub struct Layouts<'a> {
    pub types: Types,
    pub declarations: &'a Declarations,
    classes: FxHashMap<TypeId, Rc<[Class]>>,
    variants: FxHashMap<TypeId, Rc<[Variant]>>,
    depth: usize,
    /// A flat type was beyond the limits, and all answers since are void.
    pub has_overflowed: bool,
}

impl<'a> Layouts<'a> {
    pub fn new(types: Types, declarations: &'a Declarations) -> Layouts<'a> {
        let (classes, variants) = Default::default();
        Layouts { types, declarations, classes, variants, depth: 0, has_overflowed: false }
    }

    pub fn is_flat(&self, id: TypeId) -> bool {
        matches!(self.types.head(id), Some(Head::Data(data)) if !self.declarations.data[data].is_recursive)
    }

    /// For each constructor, the classes of each field.
    fn fields(&mut self, id: TypeId, data: DataId) -> Vec<Vec<Rc<[Class]>>> {
        let data = &self.declarations.data[data];
        let given =
            Substitution::from_iter(data.parameters.iter().copied().zip(self.types.arguments(id).iter().copied()));
        let mut field = |&field: &TypeId| {
            let ground = self.types.ground(field, &given);
            self.classes(ground)
        };
        data.constructors.iter().map(|constructor| constructor.fields.iter().map(&mut field).collect()).collect()
    }

    pub fn classes(&mut self, id: TypeId) -> Rc<[Class]> {
        if let Some(known) = self.classes.get(&id) {
            return known.clone();
        }
        self.has_overflowed |= self.depth > DEEPEST_FLAT || self.types.is_exhausted();
        let mut classes = match self.types.head(id) {
            Some(Head::String) => vec![Class::Object],
            Some(Head::Function) => vec![Class::Closure],
            Some(Head::Data(data)) if !self.is_flat(id) => {
                let constructors = &self.declarations.data[data].constructors;
                let has_zero = constructors.iter().any(|constructor| constructor.fields.is_empty());
                vec![if has_zero { Class::Optional } else { Class::Object }]
            }
            Some(Head::Data(data)) if !self.has_overflowed => {
                self.depth += 1;
                let variants = Vec::from_iter(self.fields(id, data).iter().map(|fields| fields.concat()));
                self.depth -= 1;
                flat_classes(&variants)
            }
            _ => vec![Class::Plain],
        };
        self.has_overflowed |= classes.len() > LARGEST_FLAT;
        classes.truncate(LARGEST_FLAT);
        self.classes.entry(id).or_insert(classes.into()).clone()
    }

    /// The constructors of a `data` type. Those of a recursive one get neighbouring kinds.
    pub fn variants(&mut self, id: TypeId, data: DataId, kinds: &mut PrimaryMap<KindId, ObjectKind>) -> Rc<[Variant]> {
        if let Some(known) = self.variants.get(&id) {
            return known.clone();
        }
        let (constructors, whole) = (self.fields(id, data), self.classes(id));
        let zero = constructors.iter().position(Vec::is_empty);
        let variant = |(index, fields): (usize, &Vec<Rc<[Class]>>)| {
            let words = fields.concat();
            let form = match self.is_flat(id) {
                true if constructors.len() == 1 => Form::Flat(None, (0..words.len()).collect()),
                true => Form::Flat(Some(index as i128), flat_places(&words, &whole)),
                false if zero == Some(index) => Form::Zero,
                false => Form::Boxed(kinds.push(ObjectKind { fields: words, ..ObjectKind::default() })),
            };
            Variant { widths: fields.iter().map(|field| field.len()).collect(), form }
        };
        let variants = constructors.iter().enumerate().map(variant).collect();
        self.variants.entry(id).or_insert(variants).clone()
    }
}

fn count_plain(words: &[Class]) -> usize {
    words.iter().filter(|&&class| class == Class::Plain).count()
}

fn flat_classes(variants: &[Vec<Class>]) -> Vec<Class> {
    if let [only] = variants {
        return only.clone();
    }
    let plain = variants.iter().map(|words| count_plain(words)).max().unwrap_or(0);
    let references = variants.iter().map(|words| words.len() - count_plain(words)).max().unwrap_or(0);
    [vec![Class::Plain; 1 + plain], vec![Class::Optional; references]].concat()
}

fn flat_places(words: &[Class], whole: &[Class]) -> Vec<usize> {
    let mut next = [1, count_plain(whole)];
    let place = |&class: &Class| {
        let next = &mut next[usize::from(class != Class::Plain)];
        std::mem::replace(next, *next + 1)
    };
    words.iter().map(place).collect()
}
