//! `isacc completions` and `isacc man`, both made from the definition of the command line.

use std::io;

use clap::CommandFactory;
use clap_mangen::Man;

use super::session::{Failure, Outcome};
use super::{Command, files};

const CLOSING: &str = "\
.SH EXIT STATUS
\\fBrun\\fR gives the program's own status, 124 at the step limit, 125 if the program could not start, and 132 to 139 for a fault.
Other commands give 0 when done, 1 for an error in the input, and 2 for wrong usage.
";

pub fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "isacc", &mut script);
    files::print(script)
}

/// A section of its own page, for each command, becomes a subsection of the one page.
fn subsections(command: &clap::Command, page: &mut String) -> io::Result<()> {
    for command in command.get_subcommands() {
        let (man, mut text) = (Man::new(command.clone()), Vec::new());
        man.render_description_section(&mut text)?;
        if command.is_disable_help_flag_set() {
            text.extend(b".PP\nWith \\fB\\-\\-help\\fR, it lists them.\n");
        } else {
            text.extend(format!(".PP\n{}\n", command.clone().render_usage()).replace('-', "\\-").bytes());
            man.render_options_section(&mut text)?;
        }
        *page += &format!(".SS \"{}\"\n", command.get_bin_name().unwrap_or(command.get_name()));
        page.extend(String::from_utf8_lossy(&text).split_inclusive('\n').filter(|line| !line.starts_with(".SH")));
        subsections(command, page)?;
    }
    Ok(())
}

fn page() -> io::Result<String> {
    let mut command = Command::command().disable_help_subcommand(true);
    command.build();
    let (man, mut head) = (Man::new(command.clone()), Vec::new());
    man.render_title(&mut head)?;
    man.render_name_section(&mut head)?;
    man.render_synopsis_section(&mut head)?;
    let mut page = String::from_utf8_lossy(&head).into_owned() + ".SH COMMANDS\n";
    subsections(&command, &mut page)?;
    Ok(page + CLOSING)
}

pub fn man() -> Outcome {
    files::print(page().map_err(|cause| Failure::input(format!("cannot make the man page: {cause}")))?)
}
