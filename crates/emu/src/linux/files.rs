//! A process's open files, and the calls that use them.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::rc::Rc;

use isacc_cpu::Linux;

use super::{Answer, Call, Errno};
use crate::Stream;

const MOST_DESCRIPTORS: usize = 1024;
const MOST_PARTS: u64 = 1024;
/// No other process can empty a pipe, so it takes more than a real one before it refuses.
const PIPE_BYTES: usize = 1 << 20;

pub enum Open {
    Input,
    Output(Stream),
    File(File),
    /// With the name and `DT_` kind of each entry, once they have been listed, and how many have been read.
    Folder {
        path: PathBuf,
        entries: Option<Vec<(String, u8)>>,
        position: usize,
    },
    Pipe {
        bytes: Rc<RefCell<VecDeque<u8>>>,
        is_for_writing: bool,
    },
}

/// Descriptors that were duplicated share one.
pub struct Description {
    pub open: RefCell<Open>,
    /// The flags of `open`.
    flags: u64,
}

#[derive(Default)]
pub struct Descriptors {
    table: Vec<Option<Rc<Description>>>,
    /// The working folder; `None` if the host keeps its files to itself.
    pub folder: Option<PathBuf>,
    pub output_failed: bool,
    /// The process has named a file.
    pub has_used_files: Cell<bool>,
}

pub const ACCESS_MODE: u64 = 3;
pub const READ_ONLY: u64 = 0;
pub const WRITE_ONLY: u64 = 1;

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        match error.kind() {
            ErrorKind::NotFound => Errno::NoEntry,
            ErrorKind::PermissionDenied => Errno::Access,
            ErrorKind::AlreadyExists => Errno::Exists,
            ErrorKind::CrossesDevices => Errno::CrossDevice,
            ErrorKind::NotADirectory => Errno::NotFolder,
            ErrorKind::IsADirectory => Errno::IsFolder,
            ErrorKind::InvalidInput => Errno::Invalid,
            ErrorKind::InvalidFilename => Errno::NameTooLong,
            ErrorKind::StorageFull => Errno::NoSpace,
            ErrorKind::NotSeekable => Errno::CannotSeek,
            ErrorKind::ReadOnlyFilesystem => Errno::ReadOnly,
            ErrorKind::BrokenPipe => Errno::BrokenPipe,
            ErrorKind::DirectoryNotEmpty => Errno::NotEmpty,
            _ => Errno::InputOutput,
        }
    }
}

impl Descriptors {
    pub fn standard(folder: Option<PathBuf>) -> Descriptors {
        let streams = [
            (Open::Input, READ_ONLY),
            (Open::Output(Stream::Output), WRITE_ONLY),
            (Open::Output(Stream::Error), WRITE_ONLY),
        ];
        let table = streams.map(|(open, flags)| Some(Rc::new(Description { open: open.into(), flags })));
        Descriptors { table: table.into(), folder, output_failed: false, has_used_files: false.into() }
    }

    /// A descriptor is an `int`, whatever the rest of its register holds.
    pub(super) fn get(&self, descriptor: u64) -> Answer<Rc<Description>> {
        self.table.get(descriptor as u32 as usize).cloned().flatten().ok_or(Errno::BadDescriptor)
    }

    pub(super) fn add(&mut self, open: Open, flags: u64) -> Answer {
        self.place_from(0, Rc::new(Description { open: open.into(), flags }))
    }

    fn place_from(&mut self, lowest: usize, description: Rc<Description>) -> Answer {
        let free = (lowest..MOST_DESCRIPTORS).find(|&index| self.table.get(index).is_none_or(Option::is_none));
        self.place(free.ok_or(Errno::TooManyFiles)?, description)
    }

    fn place(&mut self, index: usize, description: Rc<Description>) -> Answer {
        if index >= MOST_DESCRIPTORS {
            return Err(Errno::BadDescriptor);
        }
        self.table.resize(self.table.len().max(index + 1), None);
        self.table[index] = Some(description);
        Ok(index as u64)
    }

    pub(super) fn answer(&mut self, linux: &Linux, call: &mut Call, name: &str, arguments: [u64; 6]) -> Answer {
        let [first, second, third, ..] = arguments;
        match name {
            "read" => self.read(call, first, second, third),
            "write" => self.write(call, first, second, third),
            "readv" => self.each_part(call, first, second, third, Self::read),
            "writev" => self.each_part(call, first, second, third, Self::write),
            "close" => {
                self.get(first)?;
                self.table[first as u32 as usize] = None;
                Ok(0)
            }
            "lseek" => self.seek(first, call.guest.signed(second), third as u32),
            "dup" => self.place_from(0, self.get(first)?),
            "dup3" if first == second => Err(Errno::Invalid),
            "dup2" | "dup3" => self.place(second as u32 as usize, self.get(first)?),
            "fcntl" => self.manage(first, second as u32, third as u32),
            "ioctl" => self.control(call, first, second as u32, third),
            "pipe2" => {
                let bytes = Rc::<RefCell<_>>::default();
                let reading = self.add(Open::Pipe { bytes: bytes.clone(), is_for_writing: false }, READ_ONLY)?;
                let writing = self.add(Open::Pipe { bytes, is_for_writing: true }, WRITE_ONLY)?;
                call.guest.write(first, &call.guest.pack([(4, reading), (4, writing)])).map(|()| 0)
            }
            "ftruncate" | "fsync" => match &*self.get(first)?.open.borrow() {
                Open::File(file) if name == "fsync" => Ok(file.sync_all().map(|()| 0)?),
                Open::File(file) => Ok(file.set_len(second).map(|()| 0)?),
                _ => Err(Errno::Invalid),
            },
            _ => self.answer_with_path(linux, &mut call.guest, name, arguments),
        }
    }

    /// `readv` or `writev`. As in the kernel, a failure is not told once something has moved.
    fn each_part(
        &mut self,
        call: &mut Call,
        descriptor: u64,
        parts: u64,
        count: u64,
        transfer: fn(&mut Self, &mut Call, u64, u64, u64) -> Answer,
    ) -> Answer {
        let mut total = 0;
        for part in 0..count.min(MOST_PARTS) {
            let (address, length) = (call.guest.word(parts, 2 * part)?, call.guest.word(parts, 2 * part + 1)?);
            match transfer(self, call, descriptor, address, length) {
                Ok(moved) if moved == length => total += moved,
                Ok(moved) => return Ok(total + moved),
                Err(_) if total > 0 => break,
                Err(errno) => return Err(errno),
            }
        }
        Ok(total)
    }

    /// `fcntl`. Without `execve` or a wait for input, the flags that it can set would change little.
    fn manage(&mut self, descriptor: u64, command: u32, argument: u32) -> Answer {
        const F_DUPFD: u32 = 0;
        const F_GETFD: u32 = 1;
        const F_SETFD: u32 = 2;
        const F_GETFL: u32 = 3;
        const F_SETFL: u32 = 4;
        const F_DUPFD_CLOEXEC: u32 = 1030;
        let description = self.get(descriptor)?;
        match command {
            F_DUPFD | F_DUPFD_CLOEXEC => self.place_from(argument as usize, description),
            F_GETFD | F_SETFD | F_SETFL => Ok(0),
            F_GETFL => Ok(description.flags),
            _ => Err(Errno::Invalid),
        }
    }

    fn read(&mut self, call: &mut Call, descriptor: u64, address: u64, length: u64) -> Answer {
        let (description, room) = (self.get(descriptor)?, call.guest.bytes_mut(address, length)?);
        Ok(match &mut *description.open.borrow_mut() {
            _ if description.flags & ACCESS_MODE == WRITE_ONLY => return Err(Errno::BadDescriptor),
            Open::File(file) => file.read(room)?,
            Open::Folder { .. } => return Err(Errno::IsFolder),
            // Waiting would be for ever.
            Open::Pipe { bytes, .. } if bytes.borrow().is_empty() && Rc::strong_count(bytes) > 1 => {
                return Err(Errno::Again);
            }
            Open::Pipe { bytes, .. } => bytes.borrow_mut().read(room)?,
            Open::Input | Open::Output(_) => call.host.read_some(room),
        } as u64)
    }

    fn write(&mut self, call: &mut Call, descriptor: u64, address: u64, length: u64) -> Answer {
        let (description, data) = (self.get(descriptor)?, call.guest.bytes(address, length)?);
        match &mut *description.open.borrow_mut() {
            Open::File(file) if description.flags & ACCESS_MODE != READ_ONLY => return Ok(file.write(data)? as u64),
            Open::Output(stream) => self.output_failed = call.host.write(*stream, data).is_err(),
            Open::Pipe { bytes, is_for_writing: true } => match (Rc::strong_count(bytes), bytes.borrow_mut()) {
                (1, _) => return Err(Errno::BrokenPipe),
                (_, held) if held.len() >= PIPE_BYTES => return Err(Errno::Again),
                (_, mut held) => held.extend(data),
            },
            _ => return Err(Errno::BadDescriptor),
        }
        Ok(length)
    }

    fn seek(&self, descriptor: u64, offset: i64, origin: u32) -> Answer {
        let place = match origin {
            0 if offset >= 0 => SeekFrom::Start(offset as u64),
            1 => SeekFrom::Current(offset),
            2 => SeekFrom::End(offset),
            _ => return Err(Errno::Invalid),
        };
        match (&mut *self.get(descriptor)?.open.borrow_mut(), place) {
            (Open::File(file), _) => Ok(file.seek(place)?),
            (Open::Folder { entries, position, .. }, SeekFrom::Start(0)) => {
                (*entries, *position) = (None, 0);
                Ok(0)
            }
            _ => Err(Errno::CannotSeek),
        }
    }

    /// Says only whether a stream is a terminal, and gives it the usual size.
    fn control(&self, call: &mut Call, descriptor: u64, request: u32, address: u64) -> Answer {
        const TCGETS: u32 = 0x5401;
        const TIOCGWINSZ: u32 = 0x5413;
        let is_terminal = match *self.get(descriptor)?.open.borrow() {
            Open::Input => call.host.is_terminal(None),
            Open::Output(stream) => call.host.is_terminal(Some(stream)),
            _ => false,
        };
        match request {
            TCGETS if is_terminal => call.guest.write(address, &[0; 36]).map(|()| 0),
            TIOCGWINSZ if is_terminal => {
                call.guest.write(address, &call.guest.pack([(2, 24), (2, 80), (4, 0)])).map(|()| 0)
            }
            _ => Err(Errno::NotTerminal),
        }
    }

    /// Fills a mapping with a copy of a file. One whose changes would have to reach the file is not emulated.
    pub(super) fn map(
        &self,
        descriptor: u64,
        offset: u64,
        protection: u64,
        flags: u64,
        mut room: &mut [u8],
    ) -> Answer<()> {
        const WRITABLE: u64 = 2;
        const SHARED: u64 = 1;
        let description = self.get(descriptor)?;
        let Open::File(file) = &mut *description.open.borrow_mut() else { return Err(Errno::Access) };
        if protection & WRITABLE != 0 && flags & SHARED != 0 {
            return Err(Errno::Unknown);
        }
        let position = file.stream_position()?;
        file.seek(SeekFrom::Start(offset))?;
        io::copy(&mut Read::by_ref(file).take(room.len() as u64), &mut room)?;
        Ok(file.seek(SeekFrom::Start(position)).map(drop)?)
    }
}
