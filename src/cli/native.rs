//! Runs a Linux program on the host's own CPU, where that is the one that it was made for.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::files::Outputs;
use super::session::CANNOT_START;

/// The bytes at the start of an ELF file that hold its class, its byte order and its machine.
const IDENTITY: [usize; 4] = [4, 5, 18, 19];

/// Whether isacc itself is a Linux program for the same CPU.
fn is_for_host(executable: &[u8]) -> bool {
    let mut own = [0; 20];
    cfg!(target_os = "linux")
        && std::env::current_exe().and_then(File::open).and_then(|mut file| file.read_exact(&mut own)).is_ok()
        && IDENTITY.iter().all(|&index| executable.get(index) == Some(&own[index]))
}

/// Gives the exit status, or `None` if the host cannot start the program. `arguments` is all of `argv`.
pub fn run(executable: &[u8], arguments: &[String]) -> Option<u8> {
    let folder = is_for_host(executable).then(tempfile::tempdir)?.ok()?;
    let (path, mut outputs) = (folder.path().join("program"), Outputs::default());
    outputs.add_executable(&path, executable).and_then(|()| outputs.commit()).ok()?;
    let mut child = command(&path, arguments).spawn().ok()?;
    // The file is no longer needed, and would be left behind if isacc were killed.
    drop(folder);
    Some(child.wait().map_or(CANNOT_START, status))
}

fn command(path: &Path, arguments: &[String]) -> Command {
    let mut command = Command::new(path);
    #[cfg(unix)]
    arguments.first().inspect(|name| _ = std::os::unix::process::CommandExt::arg0(&mut command, name));
    command.args(arguments.iter().skip(1));
    command
}

fn status(ended: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&ended) {
        let faults = [
            (4, "illegal instruction"),
            (6, "aborted"),
            (7, "bad memory access"),
            (8, "arithmetic trap"),
            (11, "bad memory access"),
        ];
        if let Some((_, fault)) = faults.iter().find(|fault| fault.0 == signal) {
            super::session::tell(&format!("isacc: {fault}; run it with --emulate to see where\n"));
        }
        return (128 + signal) as u8;
    }
    ended.code().unwrap_or(0) as u8
}
