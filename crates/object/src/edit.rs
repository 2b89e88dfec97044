//! Takes sections out of objects and programs, and renumbers what referred to the rest.

use std::mem::take;

use cranelift_entity::SecondaryMap;

use crate::{Location, Object, PlacedSection, Program, Section};

impl Object {
    /// The symbols in a section go with it. That fails, and spoils the object, if what remains refers to one.
    pub fn retain_sections(&mut self, keeps: impl Fn(&Section) -> bool) -> Result<(), String> {
        let mut sections = SecondaryMap::new();
        for (id, section) in take(&mut self.sections).into_iter().filter(|(_, section)| keeps(section)) {
            sections[id] = Some(self.sections.push(section));
        }
        let (old, mut symbols) = (take(&mut self.symbols), SecondaryMap::new());
        for (id, symbol) in &old {
            let mut symbol = symbol.clone();
            if let Location::In(section, _) = &mut symbol.location {
                let Some(kept) = sections[*section] else { continue };
                *section = kept;
            }
            symbols[id] = Some(self.symbols.push(symbol));
        }
        for section in self.sections.values_mut() {
            for relocation in &mut section.relocations {
                let name = &old[relocation.symbol].name;
                let lost =
                    || format!("`{}` refers to `{name}`, which is in a section that would be removed", section.name);
                relocation.symbol = symbols[relocation.symbol].ok_or_else(lost)?;
            }
        }
        Ok(())
    }
}

impl Program {
    /// The symbols in a section go with it.
    pub fn retain_sections(&mut self, keeps: impl Fn(&PlacedSection) -> bool) {
        let mut indices = Vec::new();
        for section in take(&mut self.sections) {
            let index = keeps(&section).then_some(self.sections.len());
            self.sections.extend(index.map(|_| section));
            indices.push(index);
        }
        self.symbols.retain(|symbol| symbol.section.is_none_or(|index| indices[index].is_some()));
        for symbol in &mut self.symbols {
            symbol.section = symbol.section.and_then(|index| indices[index]);
        }
        for segment in &mut self.segments {
            segment.sections = segment.sections.iter().filter_map(|&index| indices[index]).collect();
        }
    }
}
