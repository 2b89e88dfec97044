//! A loaded description, and what every kind of build needs from it.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use isacc_codegen::BackEnd;
use isacc_cpu::{Board, Cpu, NamedPath};
use isacc_emu::Machine;
use isacc_source::{Diagnostic, Diagnostics, File, FileId, Sources};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::FxHashMap;

use crate::cache::digest;
use crate::{Cache, Header, built_in_description, built_in_targets};

/// The stack that is enough for the deepest nesting that any stage accepts. A [`Toolchain`] does
/// its work on threads of its own that have it.
pub const STACK_SIZE: usize = isacc_lang_c::STACK_SIZE;

/// `None` where the host will not give such threads; work then runs on the caller's.
static WORKERS: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().ok());

/// The compilers, assembler, linker and emulator for one CPU. Threads may share it.
pub struct Toolchain<'a> {
    pub(crate) sources: &'a Sources,
    root: Arc<File>,
    pub(crate) cpu: Arc<Cpu>,
    /// Derived when first needed, because a description is of use before it can run C.
    back_end: OnceLock<Result<BackEnd, Diagnostics>>,
    pub(crate) cache: Option<Cache>,
    /// The name that it was loaded by, and the files that had been read by then, which include all of the description.
    description: (String, Vec<Arc<File>>),
    times: Mutex<Vec<(&'static str, Duration)>>,
    headers: Mutex<FxHashMap<FileId, Vec<Header>>>,
}

/// Moves the errors of a result to the diagnostics.
pub(crate) fn reported<T>(result: Result<T, impl Into<Diagnostics>>, diagnostics: &mut Diagnostics) -> Option<T> {
    result.map_err(|errors| diagnostics.append(errors.into())).ok()
}

/// Does `work` for every item at once, and reports in the order of the items.
pub(crate) fn each<Item: Sync, Made: Send>(
    items: &[Item],
    diagnostics: &mut Diagnostics,
    work: impl Fn(&Item, &mut Diagnostics) -> Option<Made> + Sync,
) -> Option<Vec<Made>> {
    let attempt = |item| {
        let mut own = Diagnostics::default();
        (work(item, &mut own), own)
    };
    let (made, said): (Vec<_>, Vec<_>) = items.par_iter().map(attempt).unzip();
    said.into_iter().for_each(|own| diagnostics.append(own));
    made.into_iter().collect()
}

fn timed<T: Send>(work: impl FnOnce() -> T + Send) -> (T, Duration) {
    let start = Instant::now();
    let result = match &*WORKERS {
        // A thread of the caller's own pool would take up its other jobs while it waits, one inside another.
        Some(workers) if rayon::current_thread_index().is_some() && workers.current_thread_index().is_none() => {
            let finished = thread::scope(|scope| scope.spawn(|| workers.install(work)).join());
            finished.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }
        Some(workers) => workers.install(work),
        None => work(),
    };
    (result, start.elapsed())
}

fn load(sources: &Sources, target: &str, diagnostics: &mut Diagnostics) -> Option<Arc<File>> {
    let path = built_in_description(target).unwrap_or_else(|| PathBuf::from(target));
    let file = sources.load(&path).map_err(|cause| match path.extension() {
        Some(_) => Diagnostic::unreadable(&path, &cause),
        None => Diagnostic::unplaced(format!("there is no built-in target `{target}`"))
            .suggest(target, built_in_targets())
            .note(format!(
                "a target is the path of a `.cpu` file, or one of: {}",
                Vec::from_iter(built_in_targets()).join(", ")
            )),
    });
    reported(file, diagnostics)
}

impl<'a> Toolchain<'a> {
    /// Loads the built-in description named `target`, or else the file at that path.
    /// `sources` comes from [`sources`](crate::sources).
    pub fn new(sources: &'a Sources, target: &str, diagnostics: &mut Diagnostics) -> Option<Toolchain<'a>> {
        Toolchain::described_by(sources, target, load(sources, target, diagnostics)?, diagnostics)
    }

    /// The toolchain that the description would give with these lines at its end. It has no cache.
    pub fn extended(&self, lines: &str, diagnostics: &mut Diagnostics) -> Option<Toolchain<'a>> {
        let file = self.sources.add(&self.root.path, format!("{}\n{lines}", self.root.text));
        Toolchain::described_by(self.sources, &self.description.0, file, diagnostics)
    }

    fn described_by(
        sources: &'a Sources,
        target: &str,
        root: Arc<File>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Toolchain<'a>> {
        let built_in = |name: &str| sources.load(&built_in_description(name)?).ok();
        let (cpu, time) = timed(|| isacc_cpu::parse(sources, &root, &built_in, diagnostics));
        let cpu = Arc::new(cpu?);
        Some(Toolchain {
            sources,
            root,
            cpu,
            back_end: OnceLock::new(),
            cache: None,
            description: (target.into(), sources.loaded()),
            headers: Mutex::default(),
            times: Mutex::new(vec![("description", time)]),
        })
    }

    /// Keeps what takes long to work out, such as the back end of a large CPU, for later runs.
    pub fn with_cache(self, cache: Option<Cache>) -> Toolchain<'a> {
        Toolchain { cache, ..self }
    }

    /// The checked description.
    pub fn cpu(&self) -> &Cpu {
        &self.cpu
    }

    /// The description's board of this name.
    pub fn board(&self, name: &str, diagnostics: &mut Diagnostics) -> Option<&Board> {
        let unknown = || {
            let known = Vec::from_iter(self.cpu.boards.iter().map(|board| board.name.as_str())).join(", ");
            Diagnostic::unplaced(format!("`{}` has no board `{name}`", self.cpu.name))
                .note(format!("its boards are: {known}"))
        };
        reported(self.cpu.board(name).ok_or_else(unknown), diagnostics)
    }

    /// An emulator of a board, at reset and with nothing loaded.
    pub fn machine(&self, board: &str, diagnostics: &mut Diagnostics) -> Option<Machine<'_>> {
        reported(Machine::new(&self.cpu, self.board(board, diagnostics)?), diagnostics)
    }

    /// Checks the instructions and boards, and tests the derived back end. The text says how each operation is done.
    pub fn check(&self, diagnostics: &mut Diagnostics) -> String {
        diagnostics.append(isacc_cpu::lint(&self.cpu));
        for board in &self.cpu.boards {
            diagnostics.append(isacc_emu::check_board(&self.cpu, board));
        }
        if self.cpu.abi.is_none() {
            return format!("`{}` has no `abi` block, so it has an assembler but no compilers.\n", self.cpu.name);
        }
        let report = self.stage("check", || isacc_codegen::check(&self.cpu));
        let text = report.to_string();
        diagnostics.append(report.diagnostics);
        text
    }

    /// Reads a file that the description names.
    pub(crate) fn load_named(
        &self,
        NamedPath { path, span }: &NamedPath,
        diagnostics: &mut Diagnostics,
    ) -> Option<Arc<File>> {
        let unreadable = |cause| Diagnostic { span: *span, ..Diagnostic::unreadable(path, &cause) };
        reported(self.sources.load(path).map_err(unreadable), diagnostics)
    }

    /// The files that `file` included when it was last compiled or preprocessed.
    pub fn headers(&self, file: &File) -> Vec<Header> {
        self.headers.lock().unwrap_or_else(PoisonError::into_inner).get(&file.id).cloned().unwrap_or_default()
    }

    pub(crate) fn record_headers(&self, file: &File, headers: Vec<Header>) {
        self.headers.lock().unwrap_or_else(PoisonError::into_inner).insert(file.id, headers);
    }

    /// The time spent in each stage so far, in the order in which they first ran.
    pub fn times(&self) -> Vec<(&'static str, Duration)> {
        self.times.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Runs a stage on the workers, and adds its time to [`Toolchain::times`].
    pub(crate) fn stage<T: Send>(&self, name: &'static str, work: impl FnOnce() -> T + Send) -> T {
        let (result, time) = timed(work);
        let mut times = self.times.lock().unwrap_or_else(PoisonError::into_inner);
        match times.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += time,
            None => times.push((name, time)),
        }
        result
    }

    fn derive(&self) -> Result<BackEnd, Diagnostics> {
        let (name, files) = &self.description;
        let inputs = digest(Vec::from_iter(files.iter().map(|file| (&file.path, &file.text))));
        if let Some(target) =
            self.cache.as_ref().and_then(|cache| BackEnd::restore(&self.cpu, &cache.get(name, inputs)?))
        {
            return Ok(target);
        }
        let (target, saved) = BackEnd::derive(&self.cpu)?;
        if let Some((cache, saved)) = self.cache.as_ref().zip(saved) {
            cache.put(name, inputs, &saved);
        }
        Ok(target)
    }

    /// Must not be called first from a worker, which could be handed a job that waits for it.
    pub(crate) fn back_end(&self, diagnostics: &mut Diagnostics) -> Option<&BackEnd> {
        let derived = self.back_end.get_or_init(|| self.stage("derive", || self.derive()));
        reported(derived.as_ref().map_err(Diagnostics::clone), diagnostics)
    }
}
