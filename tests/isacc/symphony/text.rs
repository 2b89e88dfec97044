//! The library's strings, and its numbers as text.

use super::rig::{INVALID, NO_ROOM, OK, OVERFLOW, Property, Rig};

pub fn text(rig: &mut Rig, alphabet: &[u8], longest: usize) -> Vec<u8> {
    (0..rig.random.usize(..=longest)).map(|_| alphabet[rig.random.usize(..alphabet.len())]).collect()
}

/// What the comparing routines give.
pub fn difference(a: &[u8], b: &[u8]) -> u32 {
    a.iter().zip(b).find(|(a, b)| a != b).map_or(0, |(&a, &b)| u32::from(a).wrapping_sub(b.into()))
}

const FEW: &[u8] = b"aab\xF0";

/// Copies or appends to a buffer that starts with `kept`.
fn write(rig: &mut Rig, buffer: u32, kept: &[u8], capacity: usize) {
    let added = text(rig, FEW, 12);
    let (source, mut whole) = (rig.put_string(1, &added), [kept, &added].concat());
    let status = if whole.len() < capacity { OK } else { NO_ROOM };
    whole.truncate(capacity.saturating_sub(1));
    if capacity > 0 {
        rig.expect(buffer, &[&whole[..], b"\0"].concat());
    }
    rig.check_fallible(&[buffer, capacity as u32, source], &[whole.len() as u32], status);
}

fn change_case(rig: &mut Rig, reference: fn(&[u8]) -> Vec<u8>) {
    let before = text(rig, b"@AMZ[`amz{1 \xC1\xE1", 20);
    let address = rig.put_string(0, &before);
    rig.expect(address, &reference(&before));
    rig.check(&[address], &[]);
}

pub const STRING: &[Property] = &[
    ("length", |rig| {
        let text = text(rig, FEW, 40);
        let address = rig.put_string(0, &text);
        rig.check(&[address], &[text.len() as u32]);
    }),
    ("copy", |rig| {
        let (buffer, capacity) = (rig.place(0), rig.random.usize(..16));
        write(rig, buffer, b"", capacity)
    }),
    ("append", |rig| {
        let kept = text(rig, FEW, 5);
        let (buffer, capacity) = (rig.put_string(0, &kept), kept.len() + rig.random.usize(1..16));
        write(rig, buffer, &kept, capacity)
    }),
    ("compare", |rig| {
        let [a, b] = [(); 2].map(|()| [text(rig, FEW, 3), vec![0]].concat());
        let arguments = [rig.put(0, &a), rig.put(1, &b)];
        rig.check(&arguments, &[difference(&a, &b)]);
    }),
    ("find_character", |rig| {
        let (text, wanted) = (text(rig, FEW, 8), FEW[rig.random.usize(..FEW.len())]);
        let address = rig.put_string(0, &text);
        let found = text.iter().position(|&character| character == wanted).map(|index| address + index as u32);
        rig.check_found(&[address, wanted.into()], found, address + text.len() as u32)
    }),
    ("find", |rig| {
        let (text, wanted) = (text(rig, FEW, 20), text(rig, FEW, 4));
        let arguments @ [address, _] = [rig.put_string(0, &text), rig.put_string(1, &wanted)];
        let found = (0..=text.len()).find(|&index| text[index..].starts_with(&wanted));
        rig.check_found(&arguments, found.map(|index| address + index as u32), address + text.len() as u32)
    }),
    ("to_upper", |rig| change_case(rig, <[u8]>::to_ascii_uppercase)),
    ("to_lower", |rig| change_case(rig, <[u8]>::to_ascii_lowercase)),
];

/// Parses a number near the edges of `range`, and then some random characters.
fn parse(rig: &mut Rig, radix: u32, range: std::ops::RangeInclusive<i128>) {
    let sign = ["", "", "-", "+"][rig.random.usize(..4)];
    let number = u64::from(rig.word()) + [0, 0, 0, 1, 1 << 32][rig.random.usize(..5)];
    let near_edge = if radix == 16 { format!("{sign}{number:x}") } else { format!("{sign}{number}") };
    for start in [near_edge.as_bytes(), b""] {
        let text = String::from_utf8([start, &text(rig, b"0099aAfF/:@G`g -", 3)].concat()).unwrap();
        let address = rig.put_string(0, text.as_bytes());
        let first = usize::from(*range.start() < 0 && text.starts_with(['-', '+']));
        let end = first + text[first..].chars().take_while(|character| character.is_digit(radix)).count();
        match i128::from_str_radix(&text[..end], radix) {
            Ok(value) if range.contains(&value) => {
                rig.check_fallible(&[address], &[value as u32, address + end as u32], OK)
            }
            Ok(_) => rig.check_fallible(&[address], &[0, address], OVERFLOW),
            Err(_) => rig.check_fallible(&[address], &[0, address], INVALID),
        }
    }
}

pub const PARSE: &[Property] = &[
    ("unsigned", |rig| parse(rig, 10, 0..=u32::MAX.into())),
    ("signed", |rig| parse(rig, 10, i32::MIN.into()..=i32::MAX.into())),
    ("hex", |rig| parse(rig, 16, 0..=u32::MAX.into())),
];

fn format(rig: &mut Rig, most_digits: usize, reference: fn(u32, usize) -> String) {
    let round = 10u32.pow(rig.random.u32(..10)) - rig.random.u32(..2);
    for number in [rig.word(), round] {
        let (buffer, digits) = (rig.place(0), rig.random.usize(1..=most_digits));
        let text = reference(number, digits);
        rig.expect(buffer, format!("{text}\0").as_bytes());
        rig.check(&[buffer, number, digits as u32], &[text.len() as u32]);
    }
}

pub const FORMAT: &[Property] = &[
    ("unsigned", |rig| format(rig, 1, |number, _| number.to_string())),
    ("signed", |rig| format(rig, 1, |number, _| (number as i32).to_string())),
    ("hex", |rig| format(rig, 8, |number, digits| format!("{number:08X}").split_off(8 - digits))),
    ("binary", |rig| format(rig, 32, |number, digits| format!("{number:032b}").split_off(32 - digits))),
];
