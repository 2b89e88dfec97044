//! Commands from the user, with line editing at a terminal.

use std::io::{self, IsTerminal};

use isacc_debug::{Debugger, Flow};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use crate::cli::session::tell;

struct CommandNames;

impl Completer for CommandNames {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        Ok((0, isacc_debug::command_names().filter(|name| name.starts_with(&line[..end])).map(String::from).collect()))
    }
}

impl rustyline::hint::Hinter for CommandNames {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for CommandNames {}
impl rustyline::validate::Validator for CommandNames {}
impl rustyline::Helper for CommandNames {}

fn is_last(debugger: &mut Debugger, line: &str) -> bool {
    debugger.execute(line).map_err(|why| tell(&format!("{why}\n"))) == Ok(Flow::Quit)
}

/// Until `quit` or the end of the input.
pub fn converse(debugger: &mut Debugger) -> rustyline::Result<()> {
    let mut line = String::new();
    if !io::stdin().is_terminal() {
        // The program may read from the same stream, so it is not kept locked.
        while io::stdin().read_line(&mut line)? > 0
            && !is_last(debugger, std::mem::take(&mut line).trim_start_matches('\u{FEFF}'))
        {}
        return Ok(());
    }
    tell("The program is at reset. \"start\" runs to main, and \"help\" lists the commands.\n");
    let settings = Config::builder().auto_add_history(true).completion_type(CompletionType::List).build();
    let mut editor = Editor::<CommandNames, DefaultHistory>::with_config(settings)?;
    editor.set_helper(Some(CommandNames));
    loop {
        line = match editor.readline("(isacc) ") {
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            other => other?,
        };
        if is_last(debugger, &line) {
            return Ok(());
        }
    }
}
