//! The section of build attributes, by which some linkers tell whether objects can be joined.

use isacc_cpu::{Attribute, Attributes};
use object::Endian;
use object::elf::SectionType;
use object::write::elf::SectionHeader;

use super::container::Container;

const VERSION: u8 = b'A';
/// The attributes that follow are about the whole file.
const OF_FILE: u8 = 1;

/// A number in groups of seven bits, least significant first.
fn add_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number > 0x7F {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

impl Container<'_> {
    pub fn add_attributes(&mut self, attributes: &Attributes) {
        let mut values = Vec::new();
        for (tag, value) in &attributes.values {
            add_number(&mut values, *tag);
            match value {
                Attribute::Number(number) => add_number(&mut values, *number),
                Attribute::Text(text) => values.extend(text.bytes().chain([0])),
            }
        }
        let length = |length: usize| self.encoder.endian().write_u32(length as u32);
        let of_file = [&[OF_FILE][..], &length(5 + values.len()), &values].concat();
        let vendor = attributes.vendor.as_bytes();
        let contents = [&[VERSION][..], &length(5 + vendor.len() + of_file.len()), vendor, &[0], &of_file].concat();
        let header = SectionHeader { sh_type: SectionType(attributes.kind), sh_addralign: 1, ..Default::default() };
        self.add_table(&attributes.section, header, &contents);
    }
}
