//! The linker of isacc, and its memory images.
//!
//! A link has four steps, and each only reads what the ones before it made: [`resolve`] chooses the objects and
//! the definition of each name, [`usage`] finds the sections that are used, [`board`] or [`scripted`] gives them
//! addresses, and [`relocate`] fills in their bytes.

mod board;
mod boundaries;
mod image;
mod layout;
mod map;
mod options;
mod partial;
mod relocate;
mod report;
mod resolve;
mod script;
mod scripted;
mod space;
mod table;
mod usage;

use isacc_cpu::Cpu;
use isacc_source::Diagnostics;

pub use board::start_up;
pub use image::{Format, Image, ImageOptions, images};
pub use options::{DataSource, Failure, Input, Linked, Options, StartUp, Wanted};
pub use partial::link_partially;
pub use script::{Script, ScriptInput, matches_wildcards};

use resolve::Resolved;

pub fn link(cpu: &Cpu, inputs: &[Input], options: &Options, diagnostics: &mut Diagnostics) -> Result<Linked, Failure> {
    let mut report = |errors: Diagnostics| {
        diagnostics.append(errors);
        Failure::Reported
    };
    let mut errors = Diagnostics::default();
    let mut resolved = Resolved::new(cpu, inputs, options, &mut errors);
    if errors.has_errors() {
        return Err(report(errors));
    }
    let table = table::Table::add_to(&mut resolved);
    let mut layout = match options.script {
        Some(script) if script.has_sections => scripted::lay_out(&resolved, options, script),
        _ => board::lay_out(&resolved, options),
    }
    .map_err(&mut report)?;
    boundaries::define(&resolved, options, &mut layout).map_err(&mut report)?;
    if let Some(script) = options.script.filter(|script| !script.has_sections) {
        layout = scripted::assign(&resolved, script, layout).map_err(&mut report)?;
    }
    let program = relocate::build(&resolved, &table, options, &layout, diagnostics)?;
    let map = options.makes_map.then(|| map::write(&resolved, &layout, &program));
    Ok(Linked { program, map })
}

/// What further objects would have to define, in the order of first mention. Mistakes are left for [`link`] to report.
pub fn undefined(cpu: &Cpu, inputs: &[Input], options: &Options) -> Vec<Wanted> {
    let resolved = Resolved::new(cpu, inputs, options, &mut Diagnostics::default());
    let open = resolved.globals.values().filter(|global| global.definition.is_none() && !global.assigned);
    let wanted = open.filter(|global| !boundaries::is_boundary(&global.name));
    wanted.map(|global| Wanted { name: global.name.to_string(), weak: !global.needed }).collect()
}
