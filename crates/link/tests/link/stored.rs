//! Objects are kept, so each that was written has to open in every later release.

use std::fs;

use isacc_object::elf;
use isacc_source::Diagnostics;

use crate::case::Case;

fn stored(case: &Case, part: &str) -> Vec<u8> {
    fs::read(case.path.with_extension(part.replace(".s", ".elf"))).unwrap()
}

#[test]
fn stored_objects_link_as_they_did() {
    for case in Case::in_folder("stored") {
        case.check(&case.link(&case.inputs(true, |part| stored(&case, part)), None, true).unwrap());
    }
}

#[test]
fn a_later_format_is_refused_by_its_number() {
    let case = Case::in_folder("stored").remove(0);
    let mut bytes = stored(&case, "a.s");
    let start = bytes.windows(8).position(|text| text == b"isacc 1\n").unwrap();
    bytes[start..][..9].copy_from_slice(b"isacc 9\xFF\0");
    let error = elf::read_object(&case.cpu, "a.o", &bytes).unwrap_err();
    assert!(error.message.contains("it has format 9, from a later isacc"), "{}", error.message);
}

#[test]
fn what_could_not_be_read_back_is_not_written() {
    let case = Case::in_folder("stored").remove(0);
    let doubling: String = (0..9).map(|n| format!("a{} = a{n} ^ (a{n} >> 1)\n", n + 1)).collect();
    for (text, reason) in [
        (format!("a0 = x & 7\n{doubling}.word a9"), "at most 1024 terms"),
        (".globl x\nx = 1 << 40".to_owned(), "needs more than 32 bits"),
    ] {
        let files = [case.sources.add("test.s", text)];
        let object =
            isacc_asm::assemble(&case.cpu, &case.sources, &files, &Default::default(), &mut Diagnostics::default());
        let error = elf::write_object(&case.cpu, &object.unwrap()).unwrap_err();
        assert!(error.message.contains(reason), "{}", error.message);
    }
}
