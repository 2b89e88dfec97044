//! The example core under a Verilog simulator, as it is and with faults planted in it.

use rayon::prelude::*;

use super::changed;
use crate::{Finished, Folder, HELLO, read};

const BOARD: &str = "--target own.cpu --board fpga";

/// The text to change, what it becomes, and the mnemonics that may be the first to show it.
const FAULTS: [(&str, &str, &str); 12] = [
    ("$signed(a) >>> b", "a >> b", "sar"),
    ("a << b;", "a << b[3:0];", "shl"),
    ("(operation == ADC || operation == SBC) && c", "operation == ADC && c", "sbc"),
    ("(a[15] == b[15]) != subtracts", "a[15] == b[15]", "sub cmp sbc"),
    ("operation >= ADD && operation <= CMP", "operation >= ADD && operation <= AND", "and"),
    ("{12'b0, low} : extra", "{{12{low[3]}}, low} : extra", "mov add adc sub sbc cmp and or xor shl shr sar"),
    ("{8'b0, read_data[7:0]}", "{{8{read_data[7]}}, read_data[7:0]}", "ldb"),
    ("{!is_byte, 1'b1}", "2'b11", "stb"),
    ("{11'b0, low, 1'b0}", "{12'b0, low[2:0], 1'b0}", "ld st"),
    ("holds = z || n != v", "holds = n != v", "ble bgt"),
    ("r[14] <= next", "r[14] <= pc + 2", "call"),
    ("if (is_pop)  r[15] <= sp + 2", "if (is_pop)  r[15] <= sp + 1", "pop"),
];

/// A folder with the program that a command makes.
fn made_by(command: &str) -> Folder {
    let [description, bench] = ["examples/cpus/starter.cpu", "examples/verilog/bench.v"].map(read);
    let folder = Folder::with(&[("own.cpu", &description), ("bench.v", &bench), ("hello.c", HELLO)]);
    folder.succeed(&format!("{command} {BOARD} -o program.elf"));
    folder.succeed(&format!("{command} {BOARD} -o program.memh --format memh"));
    folder
}

/// Runs the folder's program on a core. Gives what that printed, and what `compare` makes of its trace.
fn simulate(folder: &Folder, name: &str, core: &str) -> (String, Finished) {
    std::fs::write(folder.path(&format!("{name}.v")), core).unwrap();
    folder.tool(&format!("iverilog -o {name}.vvp bench.v {name}.v"));
    let printed = folder.tool(&format!("vvp -n {name}.vvp +image=program.memh +trace={name}.txt +cycles=50000"));
    (printed, folder.run(&format!("compare {BOARD} program.elf {name}.txt")))
}

#[test]
#[ignore = "needs iverilog"]
fn the_example_core_passes_its_tests_and_runs_c() {
    let runs =
        [("testgen", "\nPASS\n"), ("testgen --seed 2 --misaligned", "\nPASS\n"), ("build hello.c", "hello 42\n")];
    for (command, expected) in runs {
        let (printed, compared) = simulate(&made_by(command), "core", &read("examples/verilog/starter.v"));
        assert!(printed.contains(expected) && compared.status == 0, "{command}: {printed}{}", compared.errors);
    }
}

#[test]
#[ignore = "needs iverilog"]
fn each_planted_fault_is_caught_and_located() {
    let (folder, core) = (made_by("testgen"), read("examples/verilog/starter.v"));
    FAULTS.par_iter().enumerate().for_each(|(index, &(old, new, mnemonics))| {
        let (printed, Finished { errors, .. }) = simulate(&folder, &format!("fault{index}"), &changed(&core, old, new));
        assert!(printed.contains("FAIL\n"), "{new}: {printed}");
        assert!(mnemonics.split(' ').any(|name| errors.contains(&format!("differs: `{name} "))), "{new}: {errors}");
    });
}
