//! The text form and the verifier.

use isacc_ir::{Definition, parse, verify};
use isacc_source::Sources;

const EVERYTHING: &str = include_str!("everything.ir");

#[test]
fn printing_what_was_parsed_gives_the_same_text() {
    assert_eq!(crate::module(EVERYTHING).to_string(), EVERYTHING);
}

#[test]
fn faults_are_named() {
    for (right, wrong, complaint) in [
        ("add i32 %8, %4", "add i32 %8, %1", "an operand is `i8` and not `i32`"),
        ("add i32 %8, %4", "add i32 %8, %16", "does not dominate"),
        ("add i32 %8, %4", "add i32 %8", "number of operands"),
        ("add i32 %8, %4", "fadd i32 %8, %4", "does not apply"),
        ("add i32 %8, %4", "add i32 %8, %none", "`%none` is not defined"),
        ("add i32 %8, %4", "add i32 %8, 4294967296", "a constant that fits `i32`"),
        (", b3: undefined", "", "lacks an operand"),
        ("b3: undefined", "b4: undefined", "no predecessor"),
        ("b0: -1", "b0: %9", "does not dominate"),
        ("7: b4", "7: b4, 7: b4", "a case is repeated"),
        ("[b5, b6]", "[b5, b0]", "entry block"),
        ("%12 index 0", "%12 index 1", "no such result"),
        ("return %19, %20", "return %19", "number of results"),
        ("b1: @.Lagain", "b1:", "no such label"),
        ("@other = @everything", "@other = @other", "leads to no definition"),
        ("call @print()", "call @prnit()", "`@prnit` is not declared"),
    ] {
        let file = Sources::default().add("test.ir", EVERYTHING.replace(right, wrong));
        let message = parse(&file).and_then(|module| verify(&module)).expect_err(wrong).message;
        assert!(message.contains(complaint), "{wrong}: {message}");
    }
}

#[test]
fn damaged_text_is_refused_or_round_trips() {
    let words: Vec<&str> = EVERYTHING.split_inclusive([' ', '\n']).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut damaged = words.clone();
        damaged[random.usize(..words.len())] = if random.bool() { "" } else { words[random.usize(..words.len())] };
        let file = Sources::default().add("test.ir", damaged.concat());
        if let Ok(module) = parse(&file).and_then(|module| verify(&module).map(|()| module)) {
            let text = module.to_string();
            assert_eq!(crate::module(&text).to_string(), text);
        }
    }
}

/// The text form cannot spell these, but a front end or a pass could make them.
#[test]
fn addresses_in_data_lie_apart_in_order_and_inside() {
    for (offsets, complaint) in
        [([0, 3], "overlap"), ([4, 0], "out of order"), ([0, 5], "past the end"), ([0, u64::MAX], "past the end")]
    {
        let mut module = crate::module("data @x = [i32 @x, i32 @x]");
        let id = module.find("x").unwrap();
        let Definition::Data(data) = &mut module.symbols[id].definition else { unreachable!() };
        data.addresses.iter_mut().zip(offsets).for_each(|(address, offset)| address.offset = offset);
        let message = verify(&module).unwrap_err().message;
        assert!(message.contains(complaint), "{offsets:?}: {message}");
    }
}
