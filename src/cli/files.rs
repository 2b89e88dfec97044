//! Reading and writing the user's files. A path of `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use isacc_source::Diagnostic;
use tempfile::TempPath;

use super::session::{Failure, Outcome};

/// The most that is read of one file, so that `/dev/zero` is refused and not read for ever.
const LONGEST_INPUT: u64 = 1 << 30;

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = match path {
        _ if is_standard_stream(path) => Box::new(io::stdin()),
        // Windows says only that access is denied.
        _ => Box::new(
            File::open(path).map_err(|cause| if path.is_dir() { ErrorKind::IsADirectory.into() } else { cause })?,
        ),
    };
    let mut bytes = Vec::new();
    if source.take(LONGEST_INPUT + 1).read_to_end(&mut bytes)? as u64 > LONGEST_INPUT {
        return Err(io::Error::other("it is longer than the limit of 1 GiB"));
    }
    Ok(bytes)
}

pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    Ok(read_bounded(path).map_err(|cause| Diagnostic::unreadable(path, &cause))?)
}

/// Writes to standard output. A reader that has seen enough and closed the pipe is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    let mut output = io::stdout().lock();
    match output.write_all(bytes.as_ref()).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::input(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Refuses to overwrite an input.
pub fn check_distinct<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Outcome {
    let Some(output) = output.canonicalize().ok().filter(|output| output.is_file()) else { return Ok(()) };
    match inputs.into_iter().find(|input| input.canonicalize().is_ok_and(|input| input == output)) {
        Some(input) => Err(Failure::usage(format!("the output would overwrite the input `{}`", input.display()))),
        None => Ok(()),
    }
}

/// Files that appear whole and together, or not at all. Each is written beside its place under
/// another name, and all are renamed at the end.
#[derive(Default)]
pub struct Outputs {
    pending: Vec<(TempPath, PathBuf)>,
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Failure {
    move |cause| Failure::input(format!("cannot write `{}`: {cause}", path.display()))
}

impl Outputs {
    pub fn add(&mut self, path: &Path, bytes: impl AsRef<[u8]>) -> Outcome {
        self.stage(path, bytes.as_ref(), 0o666)
    }

    pub fn add_executable(&mut self, path: &Path, bytes: impl AsRef<[u8]>) -> Outcome {
        self.stage(path, bytes.as_ref(), 0o777)
    }

    fn stage(&mut self, path: &Path, bytes: &[u8], mode: u32) -> Outcome {
        if is_standard_stream(path) {
            return print(bytes);
        }
        // A device or a pipe is written to, and a link is followed; renaming would replace them.
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return fs::write(path, bytes).map_err(unwritable(path));
        }
        let place = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = place.parent().unwrap_or(&place);
        let file = tempfile::Builder::new().prefix(".isacc-").make_in(folder, |temporary| create(temporary, mode));
        let mut file = file.map_err(unwritable(path))?;
        file.as_file_mut().write_all(bytes).map_err(unwritable(path))?;
        self.pending.push((file.into_temp_path(), place));
        Ok(())
    }

    pub fn commit(self) -> Outcome {
        self.pending.into_iter().try_for_each(|(temporary, place)| {
            temporary.persist(&place).map_err(|failure| unwritable(&place)(failure.error))
        })
    }
}

#[cfg(unix)]
fn create(path: &Path, mode: u32) -> io::Result<File> {
    std::os::unix::fs::OpenOptionsExt::mode(File::options().write(true).create_new(true), mode).open(path)
}

#[cfg(not(unix))]
fn create(path: &Path, _mode: u32) -> io::Result<File> {
    File::create_new(path)
}

/// Writes one file, whole or not at all.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Outcome {
    let mut outputs = Outputs::default();
    outputs.add(path, bytes)?;
    outputs.commit()
}
