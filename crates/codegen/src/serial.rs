//! Serializes the types of crates that know nothing of serde.

use cranelift_entity::EntityRef;
use isacc_bits::{Binary, Comparison, FloatBinary, FloatConversion, FloatUnary, Unary, Width};
use isacc_cpu::{Signedness, Size};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Serialize, Deserialize)]
#[serde(remote = "Signedness")]
enum SavedSignedness {
    Signed,
    Unsigned,
    Either,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Size")]
pub struct SavedSize {
    #[serde(with = "SavedSignedness")]
    signedness: Signedness,
    width: Width,
}

pub mod optional_size {
    use super::{Deserialize, Deserializer, SavedSize, Serialize, Serializer, Size};

    #[derive(Serialize, Deserialize)]
    struct Wrapped(#[serde(with = "SavedSize")] Size);

    pub fn serialize<To: Serializer>(size: &Option<Size>, to: To) -> Result<To::Ok, To::Error> {
        size.map(Wrapped).serialize(to)
    }

    pub fn deserialize<'a, From: Deserializer<'a>>(from: From) -> Result<Option<Size>, From::Error> {
        Ok(Option::<Wrapped>::deserialize(from)?.map(|wrapped| wrapped.0))
    }
}

pub mod indexed {
    use super::{Deserialize, Deserializer, EntityRef, Serialize, Serializer};

    pub fn serialize<To: Serializer>(id: &impl EntityRef, to: To) -> Result<To::Ok, To::Error> {
        id.index().serialize(to)
    }

    pub fn deserialize<'a, Id: EntityRef, From: Deserializer<'a>>(from: From) -> Result<Id, From::Error> {
        usize::deserialize(from).map(Id::new)
    }
}

pub trait Listed: Copy + PartialEq + 'static {
    const LIST: &[Self];
}

macro_rules! listed {
    ($($name:ty),*) => { $(impl Listed for $name { const LIST: &[Self] = Self::ALL; })* };
}
listed!(Unary, Binary, Comparison, FloatUnary, FloatBinary, FloatConversion);

pub mod listed {
    use super::{Deserialize, Deserializer, Listed, Serialize, Serializer};

    pub fn serialize<Item: Listed, To: Serializer>(item: &Item, to: To) -> Result<To::Ok, To::Error> {
        Item::LIST.iter().take_while(|&other| other != item).count().serialize(to)
    }

    pub fn deserialize<'a, Item: Listed, From: Deserializer<'a>>(from: From) -> Result<Item, From::Error> {
        Item::LIST.get(usize::deserialize(from)?).copied().ok_or_else(|| serde::de::Error::custom("no such operation"))
    }
}
