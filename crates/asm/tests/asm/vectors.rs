//! Encodings that the CPUs' own assemblers gave.

use crate::{bytes, cpu, repository};

fn check(name: &str, file: &str) {
    let cpu = cpu(name);
    let table = std::fs::read_to_string(repository(&format!("tests/vectors/{name}-encodings.tsv"))).unwrap();
    let rows: Vec<_> =
        table.lines().filter(|row| !row.starts_with('#')).map(|row| row.split_once('\t').unwrap()).collect();
    assert!(rows.len() > 100);
    for (text, expected) in rows {
        let found: String =
            bytes(&cpu, file, &text.replace("\\n", "\n")).iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(found, expected.replace(' ', ""), "{text}");
    }
}

#[test]
fn amo_matches_its_binutils() {
    check("amo", "test.s");
}

#[test]
fn symphony_matches_the_game() {
    check("symphony", "test.asm");
}
