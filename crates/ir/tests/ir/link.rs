//! Linking modules.

use isacc_ir::{DataLayout, Linker, Module, verify};

use crate::module;

fn linked(texts: &[&str]) -> String {
    let program = Module::link(DataLayout::ILP32, texts.iter().map(|text| module(text))).unwrap();
    verify(&program).unwrap();
    program.to_string()
}

#[test]
fn the_stronger_definition_wins_in_either_order() {
    let rising = [
        "weak declare data @x\n",
        "declare data @x\n",
        "weak data @x = [1]\n",
        "common data @x = [zero 1]\n",
        "common data @x = [zero 2]\n",
        "data @x = [2]\n",
    ];
    for (index, stronger) in rising.iter().enumerate() {
        for weaker in &rising[..index] {
            assert_eq!(&linked(&[weaker, stronger]), stronger);
            assert_eq!(&linked(&[stronger, weaker]), stronger);
        }
    }
}

#[test]
fn internal_names_give_way() {
    assert_eq!(
        linked(&["internal data @x = [1]\ndata @p = [i32 @x]", "data @q = [i32 @x]\ndata @x = [2]"]),
        "internal data @x.0 = [1]\ndata @p = [i32 @x.0]\ndata @q = [i32 @x]\ndata @x = [2]\n"
    );
}

#[test]
fn an_internal_name_stays_with_the_assembly_that_spells_it() {
    assert_eq!(
        linked(&["internal data @x used = [1]", "assembly \".word x\"\ninternal data @x = [2]"]),
        "assembly \".word x\"\ninternal data @x.0 used = [1]\ninternal data @x = [2]\n"
    );
}

#[test]
fn an_alias_keeps_the_body_of_a_replaced_weak_symbol() {
    assert_eq!(
        linked(&["weak data @x = [1]\nalias data @y = @x", "data @x = [2]"]),
        "data @x = [2]\nalias data @y = @x.2\ninternal data @x.2 = [1]\n"
    );
}

#[test]
fn two_definitions_are_an_error_unless_one_is_a_library() {
    let twice = Module::link(DataLayout::ILP32, [module("data @x = [1]"), module("\ndata @x = [2]")]).unwrap_err().0;
    assert_eq!(
        (twice[0].message.as_str(), twice[0].span.start, twice[0].notes[0].span.start),
        ("`x` is defined twice", 6, 5)
    );
    let mut linker = Linker::new(DataLayout::ILP32);
    linker.add(module("weak data @x = [1]"));
    linker.add_library(module("data @x = [2]"));
    assert_eq!(linker.finish().unwrap().to_string(), "weak data @x = [1]\n");
}

#[test]
fn assembly_that_would_reach_another_symbol_is_an_error() {
    let spelt = "assembly \"here: load r1, x+4\"\ninternal data @x = [1]";
    for other in ["data @x = [2]", "declare data @x", "assembly \".word x\"", spelt] {
        for texts in [[spelt, other], [other, spelt]] {
            let errors = Module::link(DataLayout::ILP32, texts.map(module)).expect_err(other).0;
            assert_eq!(errors[0].message, "assembly names the static `x`, but another file uses that name too");
        }
    }
}

#[test]
fn mnemonics_and_marked_registers_name_no_symbol() {
    let text = "assembly \"x; here: x %x\\nx.w 1\"\ninternal data @x = [1]";
    assert!(linked(&[text, text]).ends_with("internal data @x = [1]\ninternal data @x.1 = [1]\n"));
}

#[test]
fn an_internal_name_hides_from_the_assembly_of_other_modules() {
    assert_eq!(
        linked(&["internal data @x = [1]", "assembly \".word x\""]),
        "assembly \".word x\"\ninternal data @x.0 = [1]\n"
    );
}
