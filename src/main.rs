//! The `isacc` command.

mod cli;

use std::process::ExitCode;
use std::thread;

fn main() -> ExitCode {
    let run = || cli::main(std::env::args_os().collect());
    // The first thread's stack is the host's choice, and on Windows only 1 MiB.
    ExitCode::from(match thread::Builder::new().stack_size(isacc::STACK_SIZE).spawn(run) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => run(),
    })
}
