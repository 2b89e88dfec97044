//! Archives, in the System V form that GNU tools write. A member is parsed only when a link asks for it.

use std::sync::OnceLock;

use isacc_cpu::Cpu;
use isacc_source::Diagnostic;
use object::archive::MAGIC;
use object::read::archive::ArchiveFile;

use crate::{Object, elf};

const HEADER_SIZE: usize = 60;

/// Longer names are kept in a table.
const LONGEST_SHORT_NAME: usize = 15;

#[derive(Debug, Default)]
pub struct Archive {
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(Debug)]
pub struct Member {
    pub name: String,
    bytes: Vec<u8>,
    defines: Vec<String>,
    object: OnceLock<Result<Object, Diagnostic>>,
}

impl Member {
    pub fn new(name: String, bytes: Vec<u8>) -> Result<Member, Diagnostic> {
        Ok(Member { defines: elf::defined_names(&name, &bytes)?, name, bytes, object: OnceLock::new() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The symbols that it offers to other objects.
    pub fn defines(&self) -> &[String] {
        &self.defines
    }
}

impl Archive {
    pub fn is_archive(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC) || bytes.starts_with(&object::archive::THIN_MAGIC)
    }

    /// The members' own symbol tables are read, so an index that is missing or out of date does no harm.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Archive, Diagnostic> {
        let unusable = |why: &str| Diagnostic::unplaced(format!("cannot use `{name}`: {why}"));
        let damaged = |error: object::Error| unusable(&format!("it is damaged ({})", error.to_string().to_lowercase()));
        if !Archive::is_archive(bytes) {
            return Err(unusable("it is not an archive"));
        }
        let file = ArchiveFile::parse(bytes).map_err(damaged)?;
        if file.is_thin() {
            return Err(unusable("it is a thin archive; make it again without `T`"));
        }
        let mut members = Vec::new();
        for member in file.members() {
            let member = member.map_err(damaged)?;
            let contents = member.data(bytes).map_err(damaged)?.to_vec();
            let member = Member::new(String::from_utf8_lossy(member.name()).into_owned(), contents);
            members.push(member.map_err(|error| error.note(format!("it is a member of `{name}`")))?);
        }
        Ok(Archive { name: name.into(), members })
    }

    /// A member as an object named `archive(member)`.
    pub fn object(&self, cpu: &Cpu, index: usize) -> Result<&Object, Diagnostic> {
        let member = &self.members[index];
        let read = || elf::read_object(cpu, &format!("{}({})", self.name, member.name), &member.bytes);
        member.object.get_or_init(read).as_ref().map_err(Clone::clone)
    }

    /// The archive with an index, and with no dates or owners, so that equal members give equal files.
    pub fn write(&self) -> Result<Vec<u8>, Diagnostic> {
        let (mut long_names, mut body, mut offsets, mut names) = (String::new(), Vec::new(), Vec::new(), Vec::new());
        for member in &self.members {
            for name in &member.defines {
                offsets.push(body.len());
                names.extend(name.bytes().chain([0]));
            }
            let mut label = format!("{}/", member.name);
            if member.name.len() > LONGEST_SHORT_NAME {
                let offset = long_names.len();
                long_names.extend([&label, "\n"]);
                label = format!("/{offset}");
            }
            append_member(&mut body, &label, "644", &member.bytes);
        }
        let mut table = Vec::new();
        if !long_names.is_empty() {
            long_names.extend((long_names.len() % 2 == 1).then_some('\n'));
            append_member(&mut table, "//", "", long_names.as_bytes());
        }
        let mut file = MAGIC.to_vec();
        if !self.members.is_empty() {
            names.resize(names.len().next_multiple_of(2), 0);
            let first_member = file.len() + HEADER_SIZE + 4 * (1 + offsets.len()) + names.len() + table.len();
            if u32::try_from(first_member + body.len()).is_err() {
                return Err(Diagnostic::unplaced(format!("`{}` would be larger than 4 GiB", self.name)));
            }
            let numbers = [offsets.len()].into_iter().chain(offsets.iter().map(|offset| first_member + offset));
            let index: Vec<u8> = numbers.flat_map(|number| (number as u32).to_be_bytes()).chain(names).collect();
            append_member(&mut file, "/", "0", &index);
        }
        Ok([file, table, body].concat())
    }
}

fn append_member(file: &mut Vec<u8>, label: &str, mode: &str, contents: &[u8]) {
    let zero = if mode.is_empty() { "" } else { "0" };
    // Fields are measured in bytes, and formatting would count characters.
    let padding = " ".repeat(LONGEST_SHORT_NAME + 1 - label.len());
    file.extend(format!("{label}{padding}{zero:12}{zero:6}{zero:6}{mode:8}{:<10}`\n", contents.len()).bytes());
    file.extend_from_slice(contents);
    file.resize(file.len().next_multiple_of(2), b'\n');
}
