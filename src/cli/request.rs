//! The flags that say what to build, which all of isacc's own commands share.

use std::path::PathBuf;
use std::time::SystemTime;

use clap::Args;
use isacc::{CompileOptions, Debugging, Input, Language, Level, Options, Standard, Toolchain};

use super::session::{Outcome, Session};
use super::{TargetChoice, hare};

#[derive(Args)]
pub struct Shared {
    /// C (.c), Hare (.ha, or a module's folder), closures (.scm), assembly (.s .S .asm), IR (.ir), objects and archives
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub choice: TargetChoice,
    /// The board of the description to build for [default: linux where there is one, or else sim]
    #[arg(long, default_value = "", hide_default_value = true, value_name = "NAME")]
    pub board: String,
    /// How to optimize: 0, 1, 2, or s for size
    #[arg(short = 'O', default_value = "2", value_parser = level, value_name = "LEVEL", overrides_with = "level")]
    level: Level,
    /// Adds debugging information: lines, frames and variables
    #[arg(short = 'g')]
    debug: bool,
    /// Defines a macro of C, or overrides a `def` of Hare
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Adds a folder to look in for included files
    #[arg(short = 'I', value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Turns warnings on or off, as in GCC: -Wall, -Werror, -Wno-format
    #[arg(short = 'W', value_name = "WARNING")]
    warnings: Vec<String>,
    /// Prints no warnings
    #[arg(short = 'w')]
    silent: bool,
    /// The edition of C
    #[arg(long = "std", default_value = "gnu17", value_parser = standard, value_name = "NAME")]
    standard: Standard,
    /// Sets and clears Hare's build tags, as in +debug-linux
    #[arg(long, value_name = "TAGS", allow_hyphen_values = true)]
    tags: Vec<String>,
    /// Makes the program that runs Hare's @test functions
    #[arg(long)]
    pub test: bool,
    /// Assumes nothing about `main` or the names of the C library
    #[arg(long)]
    freestanding: bool,
    /// The syntax of assembly [default: gnu, or the description's for .asm]
    #[arg(long, value_name = "NAME")]
    dialect: Option<String>,
    /// A linker script, to use instead of the board's layout
    #[arg(short = 'T', long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Makes a program in the closure language report on its heap as it exits
    #[arg(long)]
    heap_stats: bool,
    /// Checks the compiler's own work after every pass
    #[arg(long)]
    verify: bool,
    /// Prints the time that each stage took
    #[arg(long)]
    pub time: bool,
}

/// The level that follows `-O`.
pub fn level(name: &str) -> Result<Level, String> {
    match name {
        "0" => Ok(Level::None),
        "" | "1" | "g" => Ok(Level::Basic),
        "2" | "3" | "fast" => Ok(Level::Speed),
        "s" | "z" => Ok(Level::Size),
        _ => Err(format!("`-O{name}` is no level; they are -O0, -O1, -O2 and -Os")),
    }
}

pub fn standard(name: &str) -> Result<Standard, String> {
    Standard::named(name).ok_or_else(|| format!("`{name}` is no edition of C that isacc knows; the newest is gnu23"))
}

pub fn debug(options: &mut CompileOptions, debugging: Debugging) {
    (options.debugging, options.folder) = (debugging, std::env::current_dir().unwrap_or_default());
}

/// The time for `__DATE__`, which a reproducible build fixes.
pub fn now() -> u64 {
    let fixed = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|seconds| seconds.parse().ok());
    fixed.unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs())
}

impl Shared {
    pub fn options(&self, session: &mut Session) -> Outcome<Options> {
        let mut options = Options::default();
        (options.level, options.board, options.verify) = (self.level, self.board.clone(), self.verify);
        options.heap_statistics = self.heap_stats;
        let compile = &mut options.compile;
        (compile.standard, compile.user_folders, compile.now) = (self.standard, self.folders.clone(), now());
        debug(compile, if self.debug { Debugging::Full } else { Debugging::Off });
        compile.freestanding = self.freestanding;
        let is_macro = |definition: &&String| !definition.split('=').next().is_some_and(|name| name.contains(':'));
        self.defines.iter().filter(is_macro).for_each(|definition| compile.define(definition));
        (options.hare.path, options.hare.tests) = (hare::search_path(), self.test);
        (options.hare.tags, options.hare.defines) = (self.tags.clone(), self.defines.clone());
        for flag in self.warnings.iter().map(|name| format!("-W{name}")).chain(self.silent.then(|| "-w".into())) {
            if !compile.warnings.apply(&flag) {
                session.warn(format!("isacc has no warning `{flag}`"));
            }
        }
        (options.assemble.include_paths, options.assemble.dialect) = (self.folders.clone(), self.dialect.clone());
        if let Some(path) = &self.script {
            options.link.script.get_or_insert_default().load(session.sources, path)?;
        }
        Ok(options)
    }

    /// Reads every input, so that all that are missing are reported at once.
    pub fn read(&self, session: &mut Session, toolchain: &Toolchain, options: &Options) -> Outcome<Vec<Input>> {
        let (roots, others): (Vec<_>, Vec<_>) =
            self.inputs.iter().cloned().partition(|path| hare::is_root(path, self.test));
        session.attempt(|diagnostics| {
            let mut inputs = Vec::from_iter(others.iter().map(|path| toolchain.read(path, None, diagnostics)));
            if !roots.is_empty() || self.test {
                let is_assembly = |path: &PathBuf| Language::of(path).is_some_and(Language::is_assembly);
                let has_c = !others.iter().all(is_assembly);
                inputs.push(toolchain.read_hare(&roots, has_c, &hare::list, options, diagnostics));
            }
            inputs.into_iter().collect()
        })
    }
}
