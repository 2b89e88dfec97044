//! Build tags, and the files that they select from a module's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use isacc_source::Diagnostic;

use super::Lister;
use crate::embedded;

/// How deep folders are followed, so that a link to a parent ends in an error.
pub const DEEPEST_FOLDER: usize = 16;
/// Of the folders around one file.
const MOST_TAGS: usize = 64;

const EXTENSIONS: [&str; 4] = ["ha", "s", "o", "sc"];

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ha"))
}

pub struct Tags(pub BTreeSet<String>);

/// Splits `+a-b` into its tags, each with whether it is wanted.
fn split(mut text: &str) -> Option<Vec<(bool, &str)>> {
    let mut tags = Vec::new();
    while let Some(rest) = text.strip_prefix(['+', '-']) {
        let (tag, rest) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
        tags.push((text.starts_with('+'), tag));
        text = rest;
    }
    (text.is_empty() && tags.iter().all(|(_, tag)| !tag.is_empty() && !tag.contains('.'))).then_some(tags)
}

impl Tags {
    pub fn edit(&mut self, edit: &str) -> Result<(), Diagnostic> {
        let changes = edit.strip_prefix('^').inspect(|_| self.0.clear()).unwrap_or(edit);
        let malformed = || {
            Diagnostic::unplaced(format!("`{edit}` is no list of tags"))
                .note("write each with `+` or `-` before it, as in `+debug-linux`")
        };
        for (is_set, tag) in split(changes).ok_or_else(malformed)? {
            _ = if is_set { self.0.insert(tag.into()) } else { self.0.remove(tag) };
        }
        Ok(())
    }

    /// How many tags there are in `text`, if they all hold.
    fn count(&self, text: &str) -> Option<usize> {
        split(text)
            .filter(|tags| tags.iter().all(|&(is_wanted, tag)| self.0.contains(tag) == is_wanted))
            .map(|tags| tags.len())
    }
}

/// In order of name. Hidden entries are left out.
pub fn list(lister: Lister, folder: &Path) -> io::Result<Vec<(String, bool)>> {
    let mut entries = match folder {
        _ if embedded::is_built_in(folder) => embedded::list(folder),
        _ if folder.as_os_str().is_empty() => lister(Path::new("."))?,
        _ => lister(folder)?,
    };
    entries.retain(|(name, _)| !name.starts_with('.'));
    entries.sort();
    Ok(entries)
}

/// The files of a module.
#[derive(Default)]
pub struct Selection {
    /// In order.
    pub files: Vec<PathBuf>,
    pub has_readme: bool,
}

/// For each base name and extension: the most tags that a file has, and the files that have so many.
type Candidates = BTreeMap<(String, String), (usize, Vec<PathBuf>)>;

impl Selection {
    /// A folder that cannot be listed has no files.
    pub fn of(lister: Lister, folder: &Path, tags: &Tags) -> Result<Selection, Diagnostic> {
        let (mut selection, mut candidates) = (Selection::default(), Candidates::new());
        let mut pending = vec![(folder.to_owned(), 0)];
        while let Some((inner, inherited)) = pending.pop() {
            if inherited > MOST_TAGS {
                return Err(Diagnostic::unplaced(format!(
                    "the nested folders in `{}` have more than {MOST_TAGS} tags",
                    folder.display()
                )));
            }
            for (name, is_folder) in list(lister, &inner).unwrap_or_default() {
                selection.has_readme |= inherited == 0 && name == "README";
                if is_folder {
                    pending.extend(tags.count(&name).map(|count| (inner.join(&name), inherited + count)));
                } else if let Some((stem, extension)) =
                    name.rsplit_once('.').filter(|(_, extension)| EXTENSIONS.contains(extension))
                {
                    let (base, own) = stem.split_at(stem.find(['+', '-']).unwrap_or(stem.len()));
                    let Some(count) = tags.count(own).map(|count| count + inherited) else { continue };
                    let best = candidates.entry((base.into(), extension.into())).or_default();
                    if count > best.0 {
                        *best = (count, Vec::new());
                    }
                    best.1.extend((count == best.0).then(|| inner.join(&name)));
                }
            }
        }
        for (_, files) in candidates.into_values() {
            if let [one, other, ..] = &files[..] {
                let conflict = Diagnostic::unplaced(format!(
                    "the build tags select both `{}` and `{}`",
                    one.display(),
                    other.display()
                ));
                return Err(
                    conflict.note("of the files with one name the one with most tags is taken, and these have as many")
                );
            }
            selection.files.extend(files);
        }
        selection.files.sort();
        Ok(selection)
    }

    pub fn has_source(&self) -> bool {
        self.files.iter().any(|file| is_source(file))
    }

    pub fn with_extension<'a>(&'a self, wanted: &'a str) -> impl Iterator<Item = &'a Path> {
        self.files
            .iter()
            .map(PathBuf::as_path)
            .filter(move |file| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted)))
    }
}
