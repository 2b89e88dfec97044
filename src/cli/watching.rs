//! `isacc run --profile` and `--gdb`.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use clap::Args;
use isacc::Debugging;
use isacc_debug::{Atlas, Departure, Profiler};
use isacc_emu::Machine;
use isacc_object::Program;

use super::files;
use super::loaded::Loaded;
use super::session::{Failure, Outcome, tell};

#[derive(Args)]
pub struct Watching {
    /// Print the cycles of each function, the busiest instructions and the deepest stack on standard error
    #[arg(long)]
    profile: bool,
    /// Save the profile as a flame graph in SVG
    #[arg(long, value_name = "FILE")]
    flame_graph: Option<PathBuf>,
    /// Wait at reset for GDB to connect to this port of 127.0.0.1; with 0, any free one
    #[arg(long, value_name = "PORT", conflicts_with_all = ["profile", "flame_graph"])]
    gdb: Option<u16>,
}

impl Watching {
    fn is_profiling(&self) -> bool {
        self.profile || self.flame_graph.is_some()
    }

    pub fn needs_emulator(&self) -> bool {
        self.is_profiling() || self.gdb.is_some()
    }

    /// What a program that is built for this run needs.
    pub fn debugging(&self) -> Debugging {
        if self.is_profiling() { Debugging::Lines } else { Debugging::Off }
    }

    /// Gives the exit status.
    pub fn emulate(&self, loaded: Loaded, machine: &mut Machine) -> Outcome<u8> {
        match self.gdb {
            Some(port) => serve(loaded, port),
            None if self.is_profiling() => self.profile(loaded, machine),
            None => loaded.emulate(machine),
        }
    }

    fn profile(&self, loaded: Loaded, machine: &mut Machine) -> Outcome<u8> {
        let (inputs, nothing) = (&loaded.arguments.shared.inputs, Program::default());
        self.flame_graph
            .iter()
            .try_for_each(|path| files::check_distinct(path, inputs.iter().map(PathBuf::as_path)))?;
        loaded.prepare(machine)?;
        let (atlas, mut streams) =
            (Atlas::new(loaded.toolchain.cpu(), loaded.program.unwrap_or(&nothing)), loaded.streams());
        let mut profiler = Profiler::new(&atlas, machine);
        let stop = profiler.run(machine, &mut streams, loaded.arguments.emulation.max_steps.unwrap_or(u64::MAX));
        let (status, profile) = (loaded.conclude(machine, &mut streams, Some(stop))?, profiler.finish(machine));
        if self.profile {
            tell(&profile.report);
        }
        if let Some(path) = &self.flame_graph {
            files::write(
                path,
                profile.flame_graph(&format!("{} on {}", inputs[0].display(), loaded.toolchain.cpu().name)),
            )?;
        }
        Ok(status)
    }
}

fn serve(loaded: Loaded, port: u16) -> Outcome<u8> {
    let cpu = loaded.toolchain.cpu();
    if cpu.debugger.gdb.is_none() || cpu.code != cpu.data || cpu.data_memory().unit != u8::BITS {
        let lack = "GDB needs one memory of bytes, and a `gdb` line in the description's `debugger` block";
        return Err(Failure::input(format!("GDB does not know `{}`, so use `isacc debug`: {lack}", cpu.name)));
    }
    let failure = |cause| Failure::input(format!("cannot serve GDB on port {port}: {cause}"));
    loaded.debug(&mut loaded.streams(), &AtomicBool::new(false), |debugger| {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failure)?;
        tell(&format!("isacc: waiting for GDB: target remote {}\n", listener.local_addr().map_err(failure)?));
        let (link, _) = listener.accept().map_err(failure)?;
        drop(listener);
        let stop = match isacc_debug::serve(debugger, link).map_err(Failure::input)? {
            Departure::Stopped(stop) => Some(stop),
            Departure::Killed => None,
        };
        loaded.conclude(debugger.machine(), &mut loaded.streams(), stop)
    })
}
