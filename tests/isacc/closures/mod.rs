//! The closure language. `tests/closures/README.md` says how to add a program or a mistake.

mod evaluate;
mod generate;

use std::fs;
use std::path::{Path, PathBuf};

use isacc::{Cache, Diagnostics, Input, Language, Level, Options, Sources, Toolchain};
use isacc_emu::{Buffers, Counts, Stop};
use rayon::prelude::*;

use crate::{Folder, files_in, read, sources, toolchain};

const STARTER: &str = "examples/cpus/starter.cpu";
const LEVELS: [Level; 3] = [Level::Speed, Level::None, Level::Size];
const LIST: &str = "(data (List a) nil (cons a (List a)))
(define (range from to) (if (= from to) nil (cons from (range (+ from 1) to))))
(define (map f xs) (case xs [nil nil] [(cons x rest) (cons (f x) (map f rest))]))
(define (sum xs total) (case xs [nil total] [(cons x rest) (sum rest (+ total x))]))
(define (show n) (print (int->string n)))\n";

struct Ran {
    /// The output, then any message, then the status unless that is zero.
    transcript: String,
    allocated: u64,
    peak: u64,
}

struct Rig<'a> {
    sources: &'a Sources,
    toolchain: Toolchain<'a>,
}

fn on<T>(target: &str, test: impl FnOnce(&Rig) -> T) -> T {
    let sources = sources();
    let toolchain = toolchain(&sources, target).with_cache(Cache::usual());
    let rig = Rig { sources: &sources, toolchain };
    // This derives the back end, which parallel builds would only wait for.
    assert_eq!(rig.program("").transcript, "");
    test(&rig)
}

impl Rig<'_> {
    fn source(&self, name: impl AsRef<Path>, text: &str) -> Input {
        Input::Source(self.sources.add(name.as_ref(), text), Language::of(name.as_ref()).unwrap())
    }

    fn file(&self, path: &Path) -> Input {
        self.source(path.file_name().unwrap(), &read(path))
    }

    fn program(&self, text: &str) -> Ran {
        self.run(&[self.source("program.scm", text)], Level::Speed, Vec::new())
    }

    /// Gives what the compiler said in place of a transcript, if it refused.
    fn run(&self, inputs: &[Input], level: Level, input: Vec<u8>) -> Ran {
        let (mut options, mut said) = (Options::default(), Diagnostics::default());
        (options.level, options.heap_statistics) = (level, true);
        let Some(built) = self.toolchain.build(inputs, &options, &mut said) else {
            return Ran { transcript: said.render(self.sources, false), allocated: 0, peak: 0 };
        };
        let mut machine = self.toolchain.machine(&options.board, &mut said).unwrap();
        machine.load(&built.program).unwrap();
        let mut host = Buffers::default();
        host.input = input.into();
        let stop = machine.run(&mut host, Counts::instructions(2_000_000_000));
        let errors = String::from_utf8_lossy(&host.errors);
        let report = errors.strip_prefix("heap: allocated ").and_then(|rest| rest.strip_suffix(" bytes, live 0\n"));
        let figures = report.and_then(|report| report.split_once(", peak "));
        let ending = match stop {
            Stop::Exit(0) if figures.is_some() => String::new(),
            Stop::Exit(status) => format!("{}status {status}\n", if figures.is_some() { "" } else { &errors }),
            _ => format!("{errors}{:?}", machine.explain(stop)),
        };
        let (allocated, peak) = figures.map_or((0, 0), |(count, peak)| (count.parse().unwrap(), peak.parse().unwrap()));
        Ran { transcript: String::from_utf8_lossy(&host.output).into_owned() + &ending, allocated, peak }
    }

    /// Runs each program with the C file and the input beside it, if there are any.
    fn check(&self, paths: &[PathBuf], level: Level) {
        paths.par_iter().for_each(|path| {
            let files = [path.clone(), path.with_extension("c")].into_iter().filter(|file| file.exists());
            let input = fs::read(path.with_extension("input")).unwrap_or_default();
            let ran = self.run(&Vec::from_iter(files.map(|file| self.file(&file))), level, input);
            let expected = read(path.with_extension("expected"));
            assert_eq!(ran.transcript, expected, "{} on {} at {level:?}", path.display(), self.toolchain.cpu().name);
        });
    }
}

fn suite() -> Vec<PathBuf> {
    [files_in("tests/closures/programs", "scm"), files_in("examples/closures", "scm")].concat()
}

fn small_suite() -> Vec<PathBuf> {
    suite().into_iter().filter(|path| !path.file_name().unwrap().to_string_lossy().starts_with("large_")).collect()
}

#[test]
fn the_suite_passes_on_every_built_in_target() {
    for (index, target) in isacc::built_in_targets().enumerate() {
        on(target, |rig| {
            [Level::Speed, LEVELS[1 + index % 2]].into_iter().for_each(|level| rig.check(&suite(), level))
        });
    }
}

#[test]
fn the_small_programs_pass_on_the_starter() {
    on(STARTER, |rig| LEVELS.into_iter().for_each(|level| rig.check(&small_suite(), level)));
}

#[test]
fn the_small_programs_pass_on_a_cpu_that_addresses_words() {
    on("examples/cpus/digital.cpu", |rig| rig.check(&small_suite(), Level::Size));
}

#[test]
fn mistakes_are_explained() {
    on("riscv32", |rig| rig.check(&files_in("tests/closures/errors", "scm"), Level::Speed));
}

fn compare_generated(target: &str, width: u32, seeds: std::ops::Range<u64>) {
    let agrees = |rig: &Rig, seed: u64| {
        let text = generate::program(seed);
        let expected = String::from_utf8(evaluate::evaluate(&text, width)?).unwrap();
        let ran = rig.run(&[rig.source("generated.scm", &text)], LEVELS[seed as usize % 3], Vec::new());
        assert_eq!(ran.transcript, expected, "seed {seed} on {target}:\n{text}");
        Some(())
    };
    let compared = on(target, |rig| seeds.clone().into_par_iter().filter_map(|seed| agrees(rig, seed)).count());
    assert!(compared * 4 > seeds.count() * 3, "the evaluator passed over all but {compared}");
}

#[test]
fn generated_programs_agree_with_the_evaluator() {
    compare_generated("riscv32", 32, crate::seeds(0..40));
}

#[test]
fn what_has_one_owner_or_stays_in_its_frame_allocates_nothing() {
    let flips = "(define (flip s n) (if (= n 0) s (flip (reverse s) (- n 1))))";
    let cases = [
        ("(let ([(linear s) \"hello\"]) (print (reverse s)))".to_owned(), "olleh", 0),
        (format!("{flips} (print (flip (int->string 123) 1001))"), "321", 1),
        ("(show (sum (map (lambda (x) (* x 2)) (map (lambda (x) (+ x 1)) (range 0 100))) 0))".into(), "10100", 101),
        ("(let ([k 3] [loop (lambda (n) (if (= n 0) k (loop (- n 1))))]) (show (loop 9)))".into(), "3", 1),
        (
            "(define (twice f x) (f (f x)))
             (define (add pair x) (twice (lambda (y) (+ y (fst pair))) x))
             (define (four f x) (+ 0 (twice (lambda (y) (+ 0 (f (f y)))) x)))
             (let ([k 2]) (show (four (lambda (x) (+ k (add (mkpair k \"\") x))) 0)))"
                .into(),
            "24",
            1,
        ),
    ];
    on("riscv32", |rig| {
        for (text, output, allocated) in cases {
            let ran = rig.program(&format!("{LIST}{text}"));
            assert_eq!((&*ran.transcript, ran.allocated), (output, allocated), "{text}");
        }
    });
}

#[test]
fn memory_is_used_again() {
    on("riscv32", |rig| {
        let looping = rig.program(
            "(define (adder n) (lambda (x) (+ x n)))
             (define (spin n f) (if (= n 0) (f 0) (spin (- n 1) (adder (+ 1 (f 0))))))
             (print (int->string (spin 1000000 (adder 0))))",
        );
        assert_eq!((&*looping.transcript, looping.allocated), ("1000000", 1_000_002));
        assert!(looping.peak < 100, "{}", looping.peak);

        // A list is freed at its last use, and its cells merge to make room for a string.
        let long = rig.program(&format!(
            "{LIST} (define (doubled s n) (if (= n 0) s (doubled (string-append s s) (- n 1))))
             (define (after xs pin) (let ([total (sum xs 0)]) (+ (string-length (doubled pin 22)) (% total 2))))
             (show (after (range 0 1000000) (int->string 7)))"
        ));
        assert_eq!(long.transcript, "4194304");
        assert!(long.peak < 16_000_000 * 17 / 16, "{}", long.peak);
    });
}

#[test]
fn running_out_of_heap_or_stack_is_a_message() {
    let cases = [
        ("(data L nil (cons L L))\n(define (grow xs) (grow (cons xs nil)))\n(grow nil)", "2:25: error: the heap"),
        ("(define (grow s) (grow (string-append s s)))\n(grow \"x\")", "1:24: error: the heap"),
        ("(define (dive n) (+ 1 (dive n)))\n(dive 1)", "1:23: error: the stack"),
        (
            "(data K (k (-> K Int)))\n(define (pull x) (case x [(k f) (+ 1 (f x))]))\n(pull (k pull))",
            "2:38: error: the stack",
        ),
    ];
    on(STARTER, |rig| {
        for ((text, message), level) in cases.into_iter().flat_map(|case| LEVELS.map(|level| (case, level))) {
            let ran = rig.run(&[rig.source("program.scm", text)], level, Vec::new());
            assert_eq!(ran.transcript, format!("program.scm:{message} is exhausted\nstatus 134\n"));
        }
    });
}

#[test]
fn what_would_grow_without_bound_is_refused() {
    let tower = |count: usize, step: fn(usize) -> String| String::from_iter((1..count).map(step));
    let columns = |row: usize| String::from_iter((0..60).map(|at| if at % 30 == row { " #t" } else { " _" }));
    let cases = [
        ("(".repeat(100_000), "brackets nest more than"),
        (
            format!(
                "(define (f0 x) (mkpair x x)) {}",
                tower(40, |n| format!("(define (f{n} x) (f{0} (f{0} x)))", n - 1))
            ),
            "the types here grow too large",
        ),
        (
            format!("(let ([p0 (mkpair 1 1)] {}) 0)", tower(40, |n| format!("[p{n} (mkpair p{0} p{0})]", n - 1))),
            "takes more than 1024 words",
        ),
        (
            format!(
                "(data W (w {})) (lambda (x) (case x {} [_ 0]))",
                "Bool ".repeat(60),
                String::from_iter((0..30).map(|row| format!("[(w {}) 1]", columns(row))))
            ),
            "needs too many tests",
        ),
    ];
    on("riscv32", |rig| {
        for (text, message) in cases {
            let said = rig.program(&text).transcript;
            assert!(said.contains(message), "{message}: {said}");
        }
    });
}

#[test]
fn the_command_runs_a_file_as_it_was_saved_and_shows_its_closures() {
    let text = "\u{feff}(let ([x 42] ; a comment\r\n\t[f (lambda (y) (if (< x y) y (f (+ x y))))])\r\n (print (int->string (f 1))))";
    let folder = Folder::with(&[("main.scm", text)]);
    let ran = folder.run("run --heap-stats main.scm");
    assert_eq!((ran.status, &*ran.output, &*ran.errors), (0, "43", "heap: allocated 1, peak 16 bytes, live 0\n"));
    assert_eq!(
        folder.succeed("build --emit closures main.scm -o -"),
        "(code lambda0 (x f) (y) (if (< x y) y (f (+ x y))))\n\
         (let ([x 42] [f (closure lambda0 (x f))]) (print (int->string (f 1))))\n"
    );
}
