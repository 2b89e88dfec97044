//! Locations in the source, and listings of it.

use std::collections::BTreeMap;
use std::ops::Range;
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

    fn source_line(&self, place: Place) -> Option<String> {
        let file = self.file(place)?;
        let lines = 1..=file.line_number(file.text.trim_end().len() as u32);
        lines.contains(&place.line).then(|| format!("{}\t{}", place.line, file.line(place.line)))
    }

    pub(super) fn show_source(&mut self, place: Option<Place>) {
        if let Some(line) = place.and_then(|place| self.source_line(place)) {
            self.say(line);
        }
    }

    /// Where a line number without a file is: the last listing, the selected frame, or else `main`.
    fn default_place(&self) -> Outcome<Place> {
        let (info, is_own) = (&self.atlas.info, |place: &Place| !(self.is_library)(self.atlas.info.path(*place)));
        let main = || self.atlas.place(*self.function_addresses("main", None).first()?).filter(is_own);
        let place = self.listed.or(self.frame(self.selected)?.place.filter(is_own)).or_else(main);
        place
            .or_else(|| info.lines.iter().map(|line| line.place).find(is_own))
            .ok_or_else(|| "The program has no line information.".into())
    }

    /// The user's own files come before the library's, and a whole path before the end of one.
    fn named_file(&self, name: &str) -> Outcome<usize> {
        let files = self.atlas.info.files.iter().enumerate();
        let files =
            files.filter(|(_, file)| file.folder.join(&file.path).ends_with(name) || file.path == Path::new(name));
        let file = files.min_by_key(|(_, file)| ((self.is_library)(&file.path), file.path != Path::new(name)));
        file.map(|(index, _)| index).ok_or_else(|| format!("No source file named {name}."))
    }

    /// `None` for a location that is not a line.
    fn named_line(&self, location: &str) -> Outcome<Option<Place>> {
        let (name, line) = location.rsplit_once(':').map_or((None, location), |(name, line)| (Some(name), line));
        let Ok(line) = line.parse() else { return Ok(None) };
        let file = match name {
            Some(name) => self.named_file(name)?,
            None => self.default_place()?.file,
        };
        Ok(Some(Place { file, line }))
    }

    /// Of each function or inlined call of a name; if a file is given, only of those that have code from it.
    fn function_addresses(&self, name: &str, file: Option<usize>) -> Vec<u64> {
        let atlas = self.atlas;
        let is_in_file = |range: &Range<u64>| {
            let mut lines = atlas.info.lines.iter().filter(|line| Some(line.place.file) == file);
            file.is_none() || lines.any(|line| line.addresses.start < range.end && range.start < line.addresses.end)
        };
        let scopes =
            atlas.info.scopes.values().filter(|scope| scope.name == name && scope.ranges.iter().any(is_in_file));
        let starts = scopes.map(|scope| (scope.kind == ScopeKind::Function, scope.ranges[0].start));
        let described =
            Vec::from_iter(starts.map(|(is_whole, start)| if is_whole { atlas.body(start) } else { start }));
        if !described.is_empty() {
            return described;
        }
        let label = atlas.symbol(name).filter(|symbol| atlas.is_code(symbol)).map(|symbol| symbol.address);
        Vec::from_iter(label.filter(|&address| is_in_file(&(address..address.saturating_add(1)))))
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
                // Two colons belong to a name.
                let parts = location.rsplit_once(':').filter(|(file, _)| !file.ends_with(':'));
                let file = parts.map(|(file, _)| self.named_file(file)).transpose()?;
                let name = parts.map_or(location, |(_, name)| name);
                (self.function_addresses(name, file), format!("Function \"{location}\" not defined."))
            }
        };
        if addresses.is_empty() { Err(mistake) } else { Ok(addresses) }
    }

    pub(super) fn list(&mut self, location: &str) -> Outcome {
        let (location, last) =
            location.split_once(',').map_or((location, None), |(first, last)| (first.trim(), last.trim().parse().ok()));
        let around = |place: Place| Place { line: place.line.saturating_sub(LISTED_LINES / 2).max(1), ..place };
        let first = match (self.named_line(location)?, self.listed) {
            (Some(place), _) if last.is_some() => Place { line: place.line.max(1), ..place },
            (Some(place), _) => around(place),
            (None, Some(next)) if location.is_empty() => next,
            (None, None) if location.is_empty() => around(self.default_place()?),
            (None, _) => {
                let address = self.locate(location)?[0];
                around(self.atlas.place(address).ok_or("There is no line information for that.")?)
            }
        };
        self.file(first).ok_or_else(|| format!("Cannot read {}.", self.atlas.info.path(first).display()))?;
        let lines = first.line..=last.unwrap_or(first.line.saturating_add(LISTED_LINES - 1));
        if lines.is_empty() {
            return Err("The last line is before the first.".into());
        }
        let lines = Vec::from_iter(lines.map_while(|line| self.source_line(Place { line, ..first })));
        if lines.is_empty() {
            return Err(format!("{} is past the end of the file.", self.atlas.place_text(first)));
        }
        self.listed = Some(Place { line: first.line + lines.len() as u32, ..first });
        self.say(lines.join("\n"));
        Ok(())
    }
}
