//! The names of dialects, and the directive that chooses one.

use isacc_cpu::{Cpu, DialectId};
use isacc_source::{Diagnostic, Span};

/// The directive that changes the dialect, and the name of the description's own.
pub const DIRECTIVE: &str = ".dialect";
pub const OWN: &str = "gnu";

/// Whether this is the dialect that has directives of its own, and is only for whole files.
pub fn is_game_dialect(name: &str) -> bool {
    matches!(name, "turing_complete" | "turing-complete")
}

/// The dialect of this name among those that have the GNU assembler's directives.
pub fn dialect_named(cpu: &Cpu, name: &str, span: Span) -> Result<Option<DialectId>, Diagnostic> {
    let found = cpu.dialects.named(name);
    if found.is_some() || name == OWN {
        return Ok(found);
    }
    let known = Vec::from_iter([OWN].into_iter().chain(cpu.dialects.all.values().map(|dialect| &dialect.name[..])));
    let problem = Diagnostic::error(span, format!("`{}` has no dialect `{name}`", cpu.name));
    Err(problem.note(format!("its dialects are: {}", known.join(", "))))
}

/// The lines to put before and after text in a dialect, so that it can stand among any other.
pub fn dialect_brackets(name: &str) -> [String; 2] {
    [format!("{DIRECTIVE} {name}\n\t"), format!("\n\t{DIRECTIVE} {OWN}")]
}
