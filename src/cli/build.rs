//! `isacc build`, and the flags that `isacc run` shares with it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use isacc::{CompileOptions, Debugging, Input, Language, Level, Linked, Options, Standard, Toolchain};
use isacc_cpu::Cpu;
use isacc_link::{Format, ImageOptions};
use isacc_object::{Program, elf};
use isacc_source::Sources;

use super::files::{self, Outputs};
use super::session::{Failure, Outcome, Session, tell_times};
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
    Standard::named(name).ok_or_else(|| format!("`{name}` is no edition of C that isacc knows; the newest is gnu17"))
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

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// The optimized IR
    Ir,
    /// The compiled code as assembly
    Asm,
    /// A program in the closure language, after closure conversion
    Closures,
}

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    shared: Shared,
    /// Where the result goes; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    packaging: Packaging,
    /// Writes a stage of the compiler instead of a program
    #[arg(long, conflicts_with = "format")]
    emit: Option<Emit>,
    /// Writes a map of where everything went
    #[arg(long, value_name = "FILE", conflicts_with = "emit")]
    map: Option<PathBuf>,
    /// Writes each source line beside its address and contents
    #[arg(long, value_name = "FILE", conflicts_with = "emit")]
    listing: Option<PathBuf>,
}

/// The form in which a program is written.
#[derive(Args)]
pub struct Packaging {
    /// An ELF program, a memory image, or source for the assembler of Turing Complete
    #[arg(long, default_value = "elf", value_parser = formats())]
    format: Product,
    /// The bits in a word of the image [default: one address unit]
    #[arg(long, value_name = "BITS")]
    width: Option<u32>,
    /// Makes an image for each byte of the word, for 8-bit ROM chips
    #[arg(long)]
    lanes: bool,
}

impl Packaging {
    pub fn check(&self) -> Outcome {
        if !matches!(self.format, Product::Image(_)) && (self.width.is_some() || self.lanes) {
            return Err(Failure::usage("--width and --lanes need the --format of an image"));
        }
        Ok(())
    }

    pub fn outputs(
        &self,
        cpu: &Cpu,
        sources: &Sources,
        board: &str,
        program: &Program,
        path: &Path,
    ) -> Outcome<Outputs> {
        let mut outputs = Outputs::default();
        match self.format {
            Product::GameSource => outputs.add(path, isacc_asm::program_for_game(cpu, sources, program)?)?,
            Product::Elf => outputs.add_executable(path, elf::write_program(cpu, program)?)?,
            Product::Image(format) => {
                let (board, width, lanes) = (cpu.board(board), self.width, self.lanes);
                add_images(
                    &mut outputs,
                    path,
                    cpu,
                    program,
                    &ImageOptions { board, width, lanes, ..ImageOptions::new(format) },
                )?;
            }
        }
        Ok(outputs)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Product {
    Elf,
    Image(Format),
    GameSource,
}

fn formats() -> impl TypedValueParser<Value = Product> {
    let names = ["elf"].into_iter().chain(Format::NAMES.map(|(name, _)| name)).chain(["turing-complete"]);
    PossibleValuesParser::new(names).map(|name| match Format::named(&name) {
        Some(format) => Product::Image(format),
        None if name == "elf" => Product::Elf,
        None => Product::GameSource,
    })
}

/// `rom.hex` with the suffix `.data` is `rom.data.hex`.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    if suffix.is_empty() || files::is_standard_stream(path) {
        return path.into();
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(suffix);
    name.extend(path.extension().into_iter().flat_map(|extension| [".".as_ref(), extension]));
    path.with_file_name(name)
}

pub fn add_images(outputs: &mut Outputs, path: &Path, cpu: &Cpu, program: &Program, options: &ImageOptions) -> Outcome {
    let images = isacc_link::images(cpu, program, options)?;
    images.into_iter().try_for_each(|image| outputs.add(&with_suffix(path, &image.suffix), image.bytes))
}

pub fn run(session: &mut Session, arguments: &Arguments) -> Outcome {
    let Arguments { shared, output, packaging, emit, .. } = arguments;
    packaging.check()?;
    files::check_distinct(output, shared.inputs.iter().map(PathBuf::as_path))?;
    let toolchain = session.toolchain(shared.choice.target.as_deref())?;
    let mut options = shared.options(session)?;
    let inputs = shared.read(session, &toolchain, &options)?;
    options.link.makes_map = arguments.map.is_some();
    let is_assembly = |input: &Input| matches!(input, Input::Source(_, language) if language.is_assembly());
    options.link.no_start_up = packaging.format != Product::Elf && inputs.iter().all(is_assembly);
    match emit {
        Some(Emit::Ir) => {
            files::write(output, session.attempt(|said| toolchain.build_ir(&inputs, &options, said))?.to_string())?
        }
        Some(Emit::Asm) => {
            files::write(output, session.attempt(|said| toolchain.build_assembly(&inputs, &options, said))?)?
        }
        Some(Emit::Closures) => {
            let source = inputs.iter().find_map(|input| match input {
                Input::Source(file, Language::Scheme) => Some(file),
                _ => None,
            });
            let file = source.ok_or_else(|| Failure::usage("--emit closures needs a .scm file"))?;
            files::write(output, session.attempt(|said| toolchain.print_closures(file, said))?)?
        }
        None if packaging.format == Product::Elf && arguments.map.is_none() && arguments.listing.is_none() => {
            let mut outputs = Outputs::default();
            outputs
                .add_executable(output, session.attempt(|said| toolchain.build_executable(&inputs, &options, said))?)?;
            outputs.commit()?
        }
        None => {
            let linked = session.attempt(|said| toolchain.build(&inputs, &options, said))?;
            write_program(&toolchain, session.sources, &linked, arguments)?
        }
    }
    if shared.time {
        tell_times(&toolchain.times());
    }
    Ok(())
}

fn write_program(toolchain: &Toolchain, sources: &Sources, linked: &Linked, arguments: &Arguments) -> Outcome {
    let (cpu, board) = (toolchain.cpu(), &arguments.shared.board);
    let mut outputs = arguments.packaging.outputs(cpu, sources, board, &linked.program, &arguments.output)?;
    if let (Some(path), Some(map)) = (&arguments.map, &linked.map) {
        outputs.add(path, map)?;
    }
    if let Some(path) = &arguments.listing {
        outputs.add(path, isacc_asm::program_listing(cpu, sources, &linked.program))?;
    }
    outputs.commit()
}
