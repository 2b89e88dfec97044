//! Finds out where a linker script puts code and data, before there is any.

use isacc_codegen::Extents;
use isacc_cpu::Cpu;
use isacc_object::{Binding, Location, Object, Section, SectionKind, Symbol, SymbolKind};
use isacc_source::Diagnostics;

/// `estimate` moved to where the script would put a program of that size. `None` if it cannot
/// be linked without the rest of the program; a wrong guess only costs a second attempt.
pub(super) fn extents(cpu: &Cpu, link: &isacc_link::Options, estimate: &Extents) -> Option<Extents> {
    let mut stand_in = Object::default();
    let kinds = [(".text", SectionKind::Code), (".rodata", SectionKind::ReadOnly), (".data", SectionKind::Data)];
    let sections = kinds.map(|(name, kind)| {
        let bytes = vec![0; cpu.memories[kind.memory(cpu)].bytes_per_unit()];
        let (relocations, lines) = Default::default();
        stand_in.sections.push(Section { name: name.into(), kind, alignment: 1, size: 1, bytes, relocations, lines })
    });
    let (name, location) = (link.script?.entry().unwrap_or("_start").into(), Location::In(sections[0], 0));
    stand_in.symbols.push(Symbol { name, binding: Binding::Global, kind: SymbolKind::Function, location, size: 0 });
    let link = isacc_link::Options { script: link.script, ..isacc_link::Options::new(link.board) };
    let linked = isacc_link::link(cpu, &[isacc_link::Input::Object(&stand_in)], &link, &mut Diagnostics::default());
    let program = linked.ok()?.program;
    let moved = |is_code: bool, length: u64| {
        let starts = || {
            program
                .loaded()
                .filter(|section| (section.kind == SectionKind::Code) == is_code)
                .map(|section| section.address)
        };
        Some(starts().min()?..starts().max()?.saturating_add(length))
    };
    // The estimate for code is low on purpose, and that for data includes it where they share a memory.
    let code = moved(true, 2 * (estimate.code.end - estimate.code.start))?;
    Some(Extents { code, data: moved(false, estimate.data.end - estimate.data.start)?, ..estimate.clone() })
}
