//! The interpreter.

use isacc_ir::Signature;
use isacc_ir::interpreter::{Host, Interpreter, Limits, Memory, Stop};

use crate::module;

/// Prints through `puts`, and through a port at address 8.
#[derive(Default)]
struct Console(Vec<u8>);

impl Host for Console {
    fn call(&mut self, _: &str, _: &Signature, arguments: &[u128], memory: &mut Memory) -> Result<Vec<u128>, Stop> {
        self.0.extend(memory.string(arguments[0] as u64)?);
        Ok(vec![0])
    }

    fn address_of(&mut self, name: &str, _: &mut Memory) -> Option<u64> {
        (name == "port").then_some(8)
    }

    fn store(&mut self, address: u64, _: u32, value: u128) -> Result<(), Stop> {
        self.0.push(value as u8);
        if address == 8 { Ok(()) } else { Err(Stop::BadAddress(address)) }
    }
}

fn run(text: &str, name: &str, arguments: &[u128]) -> Result<(Vec<u128>, Vec<u8>), Stop> {
    let module = module(text);
    let limits = Limits { steps: 100_000, memory: 0x100..0x8000 };
    let mut interpreter = Interpreter::new(&module, Console::default(), limits)?;
    Ok((interpreter.call(name, arguments)?, interpreter.host.0))
}

#[test]
fn calls_work_under_every_layout() {
    for layout in ["", "layout big_endian\n", "layout unit 16\n", "layout unit 32 align 1 big_endian\n"] {
        for name in ["variadic", "by_value", "through_data", "jumps", "labels"] {
            let text = layout.to_owned() + include_str!("calls.ir");
            assert_eq!(run(&text, name, &[]), Ok((vec![42], Vec::new())), "{name} {layout}");
        }
    }
}

#[test]
fn the_example_in_the_manual_runs() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/ir.md")).unwrap();
    assert_eq!(run(manual.split("```").nth(1).unwrap(), "sum", &[0, 0]), Ok((vec![0], b"done".to_vec())));
}

#[test]
fn units_lie_in_the_order_of_the_layout() {
    let text = "declare data @port\ndata @x = [i32 0x41424344]
        function @main() {\nentry:\n%first = load i8 @x\nstore @port, %first\nreturn\n}";
    for (layout, first) in [("", b"D"), ("layout big_endian\n", b"A"), ("layout big_endian unit 16\n", b"B")] {
        assert_eq!(run(&(layout.to_owned() + text), "main", &[]).unwrap().1, first);
    }
}

#[test]
fn mistakes_stop_the_program() {
    for (body, complaint) in [
        ("%x = load i64 $slot", "in no object"),
        ("%x = load i8 0", "in no object"),
        ("%p = add i32 $slot, 1\n%x = load i16 %p align 2", "alignment"),
        ("%p = add i32 $slot, 1\ncopy %p, $slot, 2", "overlap"),
        ("%s = stack_pointer\n%p = allocate 4\nset_stack_pointer %s\n%x = load i8 %p", "in no object"),
        ("store @fixed, i8 1", "constant is written"),
        ("%x = load i8 @missing", "`missing` is not defined"),
        ("%x = udiv i8 1, 0", "division by zero"),
        ("store $slot, i8 0\ncall @main()", "out of memory"),
        ("call @main() tail", "step limit"),
        ("longjump @fixed, 1", "not running"),
        ("", "`unreachable`"),
    ] {
        let text = format!(
            "declare data @missing\nconstant @fixed = [zero 8]
             function @main() {{\n$slot = slot size 4 align 4\nentry:\n{body}\nunreachable\n}}"
        );
        let stop = run(&text, "main", &[]).unwrap_err().to_string();
        assert!(stop.contains(complaint), "{body}: {stop}");
    }
}
