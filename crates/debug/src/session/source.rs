//! Locations in the source, and listings of it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use isacc_dwarf::{Place, ScopeKind};
use isacc_source::File;

use super::Debugger;
use crate::Outcome;

const LISTED_LINES: u32 = 10;

impl Debugger<'_> {
    fn file(&self, place: Place) -> Option<Arc<File>> {
        let file = &self.atlas.info.files[place.file];
        let full = file.folder.join(&file.path);
        self.sources.load(&full).or_else(|_| self.sources.load(&file.path)).ok()
    }

    pub(super) fn source_line(&self, place: Place) -> Option<String> {
        let file = self.file(place).filter(|file| place.line <= file.line_number(file.text.trim_end().len() as u32))?;
        Some(format!("{}\t{}", place.line, file.line(place.line)))
    }

    /// Where a line number without a file is: the last listing, the selected frame, or else `main`.
    fn default_place(&self) -> Outcome<Place> {
        let (info, is_own) = (&self.atlas.info, |place: &Place| !(self.is_library)(self.atlas.info.path(*place)));
        let main = || self.atlas.place(*self.function_addresses("main").first()?).filter(is_own);
        let place = self.listed.or(self.frame(self.selected)?.place.filter(is_own)).or_else(main);
        place
            .or_else(|| info.lines.iter().map(|line| line.place).find(is_own))
            .ok_or_else(|| "The program has no line information.".into())
    }

    /// `None` for a location that is not a line.
    fn named_line(&self, location: &str) -> Outcome<Option<Place>> {
        let (name, line) = location.rsplit_once(':').map_or((None, location), |(name, line)| (Some(name), line));
        let Ok(line) = line.parse() else { return Ok(None) };
        let Some(name) = name else { return Ok(Some(Place { line, ..self.default_place()? })) };
        let files = self
            .atlas
            .info
            .files
            .iter()
            .enumerate()
            .filter(|(_, file)| file.folder.join(&file.path).ends_with(name) || file.path == Path::new(name));
        let file = files.min_by_key(|(_, file)| ((self.is_library)(&file.path), file.path != Path::new(name)));
        file.map(|(file, _)| Some(Place { file, line })).ok_or_else(|| format!("No source file named {name}."))
    }

    fn function_addresses(&self, name: &str) -> Vec<u64> {
        let scopes = self.atlas.info.scopes.values().filter(|scope| scope.name == name);
        let starts = scopes.map(|scope| (scope.kind == ScopeKind::Function, scope.ranges[0].start));
        let described =
            Vec::from_iter(starts.map(|(is_whole, start)| if is_whole { self.atlas.body(start) } else { start }));
        let symbol = self.atlas.symbol(name).filter(|symbol| self.atlas.is_code(symbol) && described.is_empty());
        described.into_iter().chain(symbol.map(|symbol| symbol.address)).collect()
    }

    /// The first address of a line in each function that has it; that of the next line, if it has no code.
    fn line_addresses(&self, wanted: Place) -> Vec<u64> {
        let (atlas, info) = (self.atlas, &self.atlas.info);
        let later = info.lines.iter().filter(|line| line.place.file == wanted.file && line.place.line >= wanted.line);
        let (found, mut firsts) = (later.clone().map(|line| line.place.line).min(), BTreeMap::new());
        for start in later.filter(|line| Some(line.place.line) == found).map(|line| line.addresses.start) {
            let function = info.scope_at(start).map(|scope| info.function_of(scope));
            let body = function.and(atlas.symbols.find(start)).map_or(start, |symbol| atlas.body(symbol.start));
            firsts.entry(function.map_or(start, |function| function.as_u32().into())).or_insert(start.max(body));
        }
        firsts.into_values().collect()
    }

    /// At least one address.
    pub(super) fn locate(&mut self, location: &str) -> Outcome<Vec<u64>> {
        if let Some(address) = location.strip_prefix('*') {
            return Ok(vec![self.address(address)?]);
        }
        let (addresses, mistake) = match self.named_line(location)? {
            _ if location.is_empty() => return Ok(vec![self.frame(self.selected)?.activation.pc]),
            Some(place) => {
                (self.line_addresses(place), format!("No code at or after {}.", self.atlas.place_text(place)))
            }
            None => {
                let name = location
                    .rsplit_once(':')
                    .filter(|(file, _)| !file.ends_with(':'))
                    .map_or(location, |(_, name)| name);
                (self.function_addresses(name), format!("Function \"{name}\" not defined."))
            }
        };
        if addresses.is_empty() { Err(mistake) } else { Ok(addresses) }
    }

    pub(super) fn list(&mut self, location: &str) -> Outcome {
        let (location, last) =
            location.split_once(',').map_or((location, None), |(first, last)| (first.trim(), last.trim().parse().ok()));
        let around = |place: Place| Place { line: place.line.saturating_sub(LISTED_LINES / 2).max(1), ..place };
        let first = match (self.named_line(location)?, self.listed) {
            (Some(place), _) => {
                if last.is_some() {
                    place
                } else {
                    around(place)
                }
            }
            (None, Some(next)) if location.is_empty() => next,
            (None, None) if location.is_empty() => around(self.default_place()?),
            (None, _) => {
                let address = self.locate(location)?[0];
                around(self.atlas.place(address).ok_or("There is no line information for that.")?)
            }
        };
        self.file(first).ok_or_else(|| format!("Cannot read {}.", self.atlas.info.path(first).display()))?;
        let lines = first.line..=last.unwrap_or(first.line.saturating_add(LISTED_LINES - 1));
        let lines = Vec::from_iter(lines.map_while(|line| self.source_line(Place { line, ..first })));
        if lines.is_empty() {
            return Err(format!("{} is past the end of the file.", self.atlas.place_text(first)));
        }
        self.listed = Some(Place { line: first.line + lines.len() as u32, ..first });
        self.say(lines.join("\n"));
        Ok(())
    }
}
