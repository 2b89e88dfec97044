//! The calls that name files, done on the host's own with what every host has.

use std::fs::{self, FileType, OpenOptions};
use std::path::PathBuf;
use std::time::SystemTime;

use isacc_cpu::Linux;

use super::files::{ACCESS_MODE, Descriptors, Open, READ_ONLY, WRITE_ONLY};
use super::platform::{create_folder, inode, permissions, set_mode};
use super::{Answer, Errno, Guest, IDENTITY};

const AT_FDCWD: u64 = -100_i32 as u32 as u64;
const AT_SYMLINK_NOFOLLOW: u64 = 0x100;
const AT_REMOVEDIR: u64 = 0x200;

const O_CREAT: u64 = 0x40;
const O_EXCL: u64 = 0x80;
const O_TRUNC: u64 = 0x200;
const O_APPEND: u64 = 0x400;

/// Kinds of file, as `DT_` numbers them. A mode has the same number from bit 12 up.
const PIPE: u8 = 1;
const FOLDER: u8 = 4;
const REGULAR: u8 = 8;
const LINK: u8 = 10;
const DEVICE: u8 = 2;

fn kind_of(kind: FileType) -> u8 {
    [(kind.is_dir(), FOLDER), (kind.is_symlink(), LINK), (kind.is_file(), REGULAR)]
        .into_iter()
        .find_map(|(holds, kind)| holds.then_some(kind))
        .unwrap_or(DEVICE)
}

impl Descriptors {
    fn folder_at(&self, descriptor: u64) -> Answer<PathBuf> {
        if descriptor as u32 == AT_FDCWD as u32 {
            return self.folder.clone().ok_or(Errno::Access);
        }
        match &*self.get(descriptor)?.open.borrow() {
            Open::Folder { path, .. } => Ok(path.clone()),
            _ => Err(Errno::NotFolder),
        }
    }

    fn path(&self, guest: &Guest, folder: u64, name: u64) -> Answer<PathBuf> {
        self.has_used_files.set(true);
        match guest.string(name)? {
            "" => Err(Errno::NoEntry),
            name => Ok(self.folder_at(if name.starts_with('/') { AT_FDCWD } else { folder })?.join(name)),
        }
    }

    pub(super) fn answer_with_path(
        &mut self,
        linux: &Linux,
        guest: &mut Guest,
        name: &str,
        arguments: [u64; 6],
    ) -> Answer {
        let [first, second, third, fourth, fifth, _] = arguments;
        let path = || self.path(guest, first, second);
        match name {
            "open" => return self.open(linux, self.path(guest, AT_FDCWD, first)?, second, third),
            "openat" => return self.open(linux, path()?, third, fourth),
            "openat2" if guest.integer(third.wrapping_add(16), 8)? == 0 => {
                return self.open(linux, path()?, guest.integer(third, 8)?, guest.integer(third.wrapping_add(8), 8)?);
            }
            "getdents64" => return self.list(guest, first, second, third as u32 as usize),
            "getcwd" => {
                let text = format!("{}\0", self.folder_at(AT_FDCWD)?.display());
                let length = Some(text.len() as u64).filter(|&length| length <= second).ok_or(Errno::Range)?;
                return guest.write(first, text.as_bytes()).map(|()| length);
            }
            "readlinkat" => {
                let mut text = fs::read_link(path()?)?.into_os_string().into_encoded_bytes();
                text.truncate(fourth as u32 as usize);
                return guest.write(third, &text).map(|()| text.len() as u64);
            }
            "statx" => self.status(guest, first, second, third, fifth)?,
            "chdir" => self.enter(self.path(guest, AT_FDCWD, first)?)?,
            "fchdir" => self.enter(self.folder_at(first)?)?,
            "mkdirat" => create_folder(&path()?, third)?,
            "unlinkat" if third & AT_REMOVEDIR != 0 => fs::remove_dir(path()?)?,
            "unlinkat" => fs::remove_file(path()?)?,
            "renameat2" if fifth as u32 == 0 => fs::rename(path()?, self.path(guest, third, fourth)?)?,
            "faccessat" | "faccessat2" => {
                // Reading is always allowed, and the bits for writing and running are those of a mode.
                if third & 3 & !(permissions(&fs::metadata(path()?)?) >> 6) != 0 {
                    return Err(Errno::Access);
                }
            }
            #[cfg(unix)]
            "symlinkat" => std::os::unix::fs::symlink(guest.string(first)?, self.path(guest, second, third)?)?,
            _ => return Err(Errno::Unknown),
        }
        Ok(0)
    }

    fn enter(&mut self, path: PathBuf) -> Answer<()> {
        self.folder = Some(Some(path.canonicalize()?).filter(|path| path.is_dir()).ok_or(Errno::NotFolder)?);
        Ok(())
    }

    fn open(&mut self, linux: &Linux, path: PathBuf, flags: u64, mode: u64) -> Answer {
        let has = |flag: u64| flags & flag != 0;
        let has_named = |name: &str| linux.constants.iter().any(|(known, flag)| known == name && has(*flag));
        let writes = flags & ACCESS_MODE != READ_ONLY;
        if has_named("O_NOFOLLOW") && path.is_symlink() {
            return Err(Errno::Loop);
        }
        if path.is_dir() {
            return if writes {
                Err(Errno::IsFolder)
            } else {
                self.add(Open::Folder { path, entries: None, position: 0 }, flags)
            };
        }
        if has_named("O_DIRECTORY") {
            return fs::metadata(path).map_err(Errno::from).and(Err(Errno::NotFolder));
        }
        let mut options = OpenOptions::new();
        options.read(flags & ACCESS_MODE != WRITE_ONLY).write(writes || has(O_CREAT)).append(writes && has(O_APPEND));
        options.create(has(O_CREAT)).create_new(has(O_CREAT) && has(O_EXCL));
        set_mode(&mut options, mode);
        let file = options.open(path)?;
        if writes && has(O_TRUNC) && file.metadata()?.is_file() {
            file.set_len(0)?;
        }
        self.add(Open::File(file), flags)
    }

    fn status(&self, guest: &mut Guest, descriptor: u64, name: u64, flags: u64, address: u64) -> Answer<()> {
        const BASIC_STATS: u64 = 0x7FF;
        let metadata = match guest.string(name)? {
            "" => match &*self.get(descriptor)?.open.borrow() {
                Open::File(file) => Some(file.metadata()?),
                Open::Folder { path, .. } => Some(fs::metadata(path)?),
                _ => None,
            },
            _ if flags & AT_SYMLINK_NOFOLLOW != 0 => Some(fs::symlink_metadata(self.path(guest, descriptor, name)?)?),
            _ => Some(fs::metadata(self.path(guest, descriptor, name)?)?),
        };
        let (kind, mode, inode, size) = match &metadata {
            Some(known) => (kind_of(known.file_type()), permissions(known), inode(known), known.len()),
            None => (PIPE, 0o600, 0, 0),
        };
        let changed = metadata.and_then(|known| known.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok());
        let time = changed.unwrap_or_default();
        let times = [(8, time.as_secs()), (4, time.subsec_nanos().into()), (4, 0)].repeat(4);
        // The members of `struct statx`: from `stx_mask` to `stx_gid`, and from `stx_mode` to the times.
        let head = [(4, BASIC_STATS), (4, 4096), (8, 0), (4, 1), (4, IDENTITY), (4, IDENTITY)];
        let body = [(2, u64::from(kind) << 12 | mode), (2, 0), (8, inode), (8, size), (8, size.div_ceil(512)), (8, 0)];
        let mut bytes = guest.pack(head.into_iter().chain(body).chain(times));
        bytes.resize(256, 0);
        guest.write(address, &bytes)
    }

    fn list(&self, guest: &mut Guest, descriptor: u64, address: u64, room: usize) -> Answer {
        const NAME_OFFSET: usize = 19;
        let description = self.get(descriptor)?;
        let Open::Folder { path, entries, position } = &mut *description.open.borrow_mut() else {
            return Err(Errno::NotFolder);
        };
        if entries.is_none() {
            let mut listed = vec![(".".to_owned(), FOLDER), ("..".to_owned(), FOLDER)];
            for entry in fs::read_dir(path)? {
                let entry = entry?;
                listed.push((entry.file_name().to_string_lossy().into(), kind_of(entry.file_type()?)));
            }
            listed[2..].sort();
            *entries = Some(listed);
        }
        let mut bytes = Vec::new();
        for (name, kind) in entries.iter().flatten().skip(*position) {
            let length = (NAME_OFFSET + name.len() + 1).next_multiple_of(8);
            let end = bytes.len() + length;
            match (end > room, bytes.is_empty()) {
                (true, true) => return Err(Errno::Invalid),
                (true, false) => break,
                _ => *position += 1,
            }
            bytes.extend(guest.pack([
                (8, *position as u64),
                (8, *position as u64),
                (2, length as u64),
                (1, (*kind).into()),
            ]));
            bytes.extend(name.bytes());
            bytes.resize(end, 0);
        }
        guest.write(address, &bytes).map(|()| bytes.len() as u64)
    }
}
