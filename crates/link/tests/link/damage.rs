//! Damaged objects, archives, programs and scripts are refused or linked, and never cause a panic.

use fastrand::Rng;
use isacc_object::{Archive, elf};

use crate::case::{Case, Owned};

const ROUNDS: usize = 100;

fn damaged(original: &[u8], alphabet: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        let (at, byte) = (random.usize(..bytes.len()), alphabet[random.usize(..alphabet.len())]);
        match random.u8(..20) {
            0 => bytes.truncate(at + 1),
            1 => bytes[at..].iter_mut().take(4).for_each(|old| *old = byte),
            _ => bytes[at] = byte,
        }
    }
    bytes
}

#[test]
fn damaged_objects_and_archives() {
    let (mut random, mut refused, mut linked) = (Rng::with_seed(1), 0, 0);
    for case in ["gnu", "board"].into_iter().flat_map(Case::in_folder) {
        let mut inputs = case.inputs(true, |part| case.object_file(part));
        for index in 0..inputs.len() {
            let original = match &inputs[index] {
                Owned::Object(object) => elf::write_object(&case.cpu, object).unwrap(),
                Owned::Archive(archive) => archive.write().unwrap(),
            };
            for _ in 0..ROUNDS {
                let bytes = damaged(&original, b"\0\x01\x02\x03\x08\x80\xF1\xFF9 ;", &mut random);
                let read = match Archive::is_archive(&bytes) {
                    true => Archive::read("damaged.a", &bytes).map(Owned::Archive),
                    false => elf::read_object(&case.cpu, "damaged.o", &bytes).map(Owned::Object),
                };
                let Ok(input) = read.inspect_err(|_| refused += 1) else { continue };
                let sound = std::mem::replace(&mut inputs[index], input);
                linked += usize::from(case.link(&inputs, case.part("link.ld"), true).is_ok());
                inputs[index] = sound;
            }
        }
    }
    assert!(refused > 0 && linked > 0);
}

#[test]
fn damaged_scripts() {
    let (mut random, mut refused, mut linked) = (Rng::with_seed(2), 0, 0);
    for case in Case::in_folder("gnu") {
        let inputs = case.inputs(true, |part| case.object_file(part));
        for _ in 0..ROUNDS {
            let text = damaged(case.part("link.ld").unwrap().as_bytes(), b"09-~. *(){}\"/\xC3", &mut random);
            match case.link(&inputs, Some(&String::from_utf8_lossy(&text)), true) {
                Ok(_) => linked += 1,
                Err(errors) => refused += errors.error_count(),
            }
        }
    }
    assert!(refused > 0 && linked > 0);
}
