//! The library's blocks of memory, arrays and heap.

use super::rig::{ARENA, NO_ROOM, NOT_FOUND, OK, Property, Rig};
use super::text::{difference, text};

pub const MEMORY: &[Property] = &[
    ("copy", |rig| {
        let (destination, source, length) = (rig.place(0), rig.place(0), rig.random.u32(..48));
        rig.expect(destination, &rig.read(source, length as usize));
        rig.check(&[destination, source, length], &[]);
    }),
    ("fill", |rig| {
        let (block, value, length) = (rig.place(0), rig.word(), rig.random.u32(..24));
        rig.expect(block, &vec![value as u8; length as usize]);
        rig.check(&[block, value, length], &[]);
    }),
    ("compare", |rig| {
        let [a, b] = [(); 2].map(|()| text(rig, b"\0\0\0\0\0\x01\xFF", 8));
        let arguments = [rig.put(0, &a), rig.put(1, &b), a.len().min(b.len()) as u32];
        rig.check(&arguments, &[difference(&a, &b)]);
    }),
    ("find", |rig| {
        let (value, length) = (rig.word(), rig.random.u32(..300));
        let block = rig.place(0);
        let found = rig.read(block, length as usize).iter().position(|&byte| byte == value as u8);
        rig.check_found(&[block, value, length], found.map(|index| block + index as u32), block + length)
    }),
];

/// Elements of the size that the routine's name ends with.
struct Array {
    bits: u32,
    elements: Vec<u32>,
    /// A value that may well be among them.
    value: u32,
}

impl Array {
    fn random(rig: &mut Rig) -> Array {
        let bits: u32 = rig.routine.rsplit('_').next().unwrap().parse().unwrap();
        let pool = rig.words::<12>().map(|word| word << (32 - bits) >> (32 - bits));
        let length = rig.random.usize(..100) >> rig.random.u32(..6);
        let elements = (0..length).map(|_| pool[rig.random.usize(..pool.len())]).collect();
        Array { bits, elements, value: if rig.random.u8(..4) == 0 { rig.word() } else { pool[0] } }
    }

    fn bytes(&self) -> Vec<u8> {
        self.elements
            .iter()
            .flat_map(|element| element.to_be_bytes().into_iter().skip(4 - self.bits as usize / 8))
            .collect()
    }

    /// Puts it in the arena, and gives the routine's arguments.
    fn put(&self, rig: &mut Rig) -> [u32; 3] {
        [rig.put(0, &self.bytes()), self.elements.len() as u32, self.value]
    }
}

fn change(rig: &mut Rig, reference: fn(&mut Array)) {
    let mut array = Array::random(rig);
    let arguments = array.put(rig);
    reference(&mut array);
    rig.expect(arguments[0], &array.bytes());
    rig.check(&arguments, &[]);
}

fn fill(rig: &mut Rig) {
    change(rig, |array| array.elements.fill(array.value))
}

fn reverse(rig: &mut Rig) {
    change(rig, |array| array.elements.reverse())
}

fn sort(rig: &mut Rig) {
    change(rig, |array| array.elements.sort())
}

fn sort_signed(rig: &mut Rig) {
    change(rig, |Array { bits, elements, .. }| elements.sort_by_key(|element| (element << (32 - *bits)) as i32))
}

fn find(rig: &mut Rig) {
    let array = Array::random(rig);
    let (arguments, found) = (array.put(rig), array.elements.iter().position(|&element| element == array.value));
    rig.check_found(&arguments, found.map(|index| index as u32), arguments[1])
}

fn search(rig: &mut Rig) {
    let mut array = Array::random(rig);
    array.elements.sort();
    let (arguments, index) = (array.put(rig), array.elements.partition_point(|&element| element < array.value));
    rig.check_fallible(&arguments, &[index as u32], if array.elements.contains(&array.value) { OK } else { NOT_FOUND })
}

pub const ARRAY: &[Property] = &[
    ("fill_8", fill),
    ("fill_16", fill),
    ("fill_32", fill),
    ("find_8", find),
    ("find_16", find),
    ("find_32", find),
    ("search_8", search),
    ("search_16", search),
    ("search_32", search),
    ("reverse_8", reverse),
    ("reverse_16", reverse),
    ("reverse_32", reverse),
    ("sort_8", sort),
    ("sort_16", sort),
    ("sort_32", sort),
    ("sort_signed_8", sort_signed),
    ("sort_signed_16", sort_signed),
    ("sort_signed_32", sort_signed),
];

const HEADER: u32 = 8;

/// Allocates and frees at random. The reference keeps only the blocks in use; the gaps between them are free.
fn heap(rig: &mut Rig) {
    let (start, size) = (rig.place(0) & !3, rig.random.u32(..1500) >> rig.random.u32(..4) >> rig.random.u32(..4));
    let mut used: Vec<std::ops::Range<u32>> = Vec::new();
    rig.call_other("open", &[start, size]);
    rig.call_other("free", &[0]);
    for _ in 0..24 {
        let starts = [start].into_iter().chain(used.iter().map(|block| block.end));
        let ends = used.iter().map(|block| block.start).chain([start + size / 8 * 8]);
        let gaps = Vec::from_iter(starts.zip(ends).map(|(start, end)| start..end));
        let largest = gaps.iter().map(|gap| gap.len() as u32).max().unwrap().saturating_sub(HEADER);
        assert_eq!(rig.call_other("largest", &[]).results[0], largest);

        if !used.is_empty() && rig.random.u8(..5) < 2 {
            let block = used.remove(rig.random.usize(..used.len()));
            let (address, length) = (block.start + HEADER, block.len() - HEADER as usize);
            assert_eq!(rig.read(address, length), vec![address as u8; length], "a block in use was overwritten");
            rig.call_other("free", &[address]);
            continue;
        }
        let wanted = [largest, rig.word(), rig.random.u32(..8), rig.random.u32(..60)][rig.random.usize(..8).min(3)];
        let needed = u64::from(wanted).next_multiple_of(8) + u64::from(HEADER);
        let returned = rig.call_other("allocate", &[wanted]);
        let Some(index) = gaps.iter().position(|gap| gap.len() as u64 >= needed) else {
            assert_eq!((returned.results[0], returned.status), (0, NO_ROOM));
            continue;
        };
        let block = gaps[index].end - needed as u32..gaps[index].end;
        let address = block.start + HEADER;
        assert_eq!((returned.results[0], returned.status), (address, OK));
        rig.write(address, &vec![address as u8; block.len() - HEADER as usize]);
        used.insert(index, block);
    }
    rig.expect(start, &rig.read(start, size as usize));
    assert_eq!(rig.read(ARENA, rig.memory.len()), rig.memory, "memory outside the heap was written");
}

pub const HEAP: &[Property] = &[("open", heap), ("allocate", heap), ("free", heap), ("largest", heap)];
