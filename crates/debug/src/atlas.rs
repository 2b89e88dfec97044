//! What is known about a program before it runs.

use std::cell::RefCell;
use std::rc::Rc;

use isacc_cpu::{Cpu, Decoder};
use isacc_dwarf::frames::{Code, Convention, Frames};
use isacc_dwarf::{Info, Place};
use isacc_emu::{Machine, Symbols};
use isacc_object::{Binding, PlacedSymbol, Program, SectionKind, SymbolKind};
use rustc_hash::FxHashMap;

pub struct Atlas<'a> {
    pub(crate) cpu: &'a Cpu,
    pub(crate) program: &'a Program,
    pub(crate) info: Info,
    pub(crate) symbols: Symbols,
    /// `None` for a CPU without an ABI.
    pub(crate) convention: Option<Convention<'a>>,
    decoder: Decoder<'a>,
    /// By the address of the function.
    frames: RefCell<FxHashMap<u64, Rc<Frames>>>,
}

impl<'a> Atlas<'a> {
    pub fn new(cpu: &'a Cpu, program: &'a Program) -> Atlas<'a> {
        let (info, symbols) = (Info::read(cpu, program), Symbols::of(cpu, program));
        Atlas {
            cpu,
            program,
            info,
            symbols,
            convention: Convention::of(cpu),
            decoder: Decoder::new(cpu),
            frames: RefCell::default(),
        }
    }

    /// Of the function that holds an address. They come from the code itself, so any program has them.
    pub(crate) fn frames(&self, machine: &Machine, address: u64) -> Option<Rc<Frames>> {
        let (function, convention) = (self.symbols.find(address)?, self.convention.as_ref()?);
        let analyze = || {
            let range = if function.is_sized { function.start } else { 0 }..function.end;
            let unit = &|address| machine.read_units(self.cpu.code, address, 1).first().copied();
            let code = Code { entry: function.start, range, is_whole: function.is_sized, unit };
            Rc::new(Frames::of(convention, &self.decoder, &code))
        };
        Some(self.frames.borrow_mut().entry(function.start).or_insert_with(analyze).clone())
    }

    pub(crate) fn symbol(&self, name: &str) -> Option<&'a PlacedSymbol> {
        let named = self.program.symbols.iter().filter(|symbol| symbol.name == name && symbol.kind != SymbolKind::File);
        named.min_by_key(|symbol| symbol.binding == Binding::Local)
    }

    pub(crate) fn is_code(&self, symbol: &PlacedSymbol) -> bool {
        let section = symbol.section.and_then(|index| self.program.sections.get(index));
        symbol.kind != SymbolKind::Data && section.is_some_and(|section| section.kind == SectionKind::Code)
    }

    pub(crate) fn holds_code(&self, address: u64) -> bool {
        let mut code = self.program.loaded().filter(|section| section.kind == SectionKind::Code);
        code.any(|section| address.wrapping_sub(section.address) < section.size)
    }

    /// Such as `table+0x8`.
    pub(crate) fn data_name(&self, address: u64) -> Option<String> {
        let holds = |symbol: &&PlacedSymbol| {
            symbol.kind == SymbolKind::Data && address.wrapping_sub(symbol.address) < symbol.size
        };
        self.program.symbols.iter().find(holds).map(|symbol| match address - symbol.address {
            0 => symbol.name.clone(),
            offset => format!("{}+{offset:#x}", symbol.name),
        })
    }

    pub(crate) fn place(&self, address: u64) -> Option<Place> {
        self.info.line_at(address).map(|line| line.place)
    }

    pub(crate) fn place_text(&self, place: Place) -> String {
        format!("{}:{}", self.info.path(place).display(), place.line)
    }

    /// Such as `0x1c <main+0x4>`.
    pub(crate) fn code_text(&self, address: u64) -> String {
        labelled(address, self.symbols.name(address))
    }

    /// Such as `0x808 <table+0x8>`.
    pub(crate) fn data_text(&self, address: u64) -> String {
        labelled(address, self.data_name(address))
    }

    /// Where a function that starts at an address has its frame made and its parameters in place.
    pub(crate) fn body(&self, start: u64) -> u64 {
        let (bodies, end) = (&self.info.bodies, self.symbols.find(start).map_or(start, |function| function.end));
        bodies.get(bodies.partition_point(|&body| body < start)).copied().filter(|&body| body < end).unwrap_or(start)
    }

    /// The address after an instruction.
    pub(crate) fn after(&self, machine: &Machine, address: u64) -> Option<u64> {
        address.checked_add(self.cpu.length(&machine.instruction_at(address)?.rule))
    }
}

pub(crate) fn labelled(address: u64, name: Option<String>) -> String {
    name.map_or_else(|| format!("{address:#x}"), |name| format!("{address:#x} <{name}>"))
}
