//! Tests of the IR, written in its text form.

mod interpreter;
mod link;
mod text;

use isacc_ir::{Module, parse, verify};
use isacc_source::Sources;

fn module(text: &str) -> Module {
    let sources = Sources::default();
    let checked = parse(&sources.add("test.ir", text)).and_then(|module| verify(&module).map(|()| module));
    checked.unwrap_or_else(|error| panic!("{}", error.render(&sources, false)))
}
