//! The forms in which a program is written.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use isacc_cpu::Cpu;
use isacc_link::{Format, ImageOptions};
use isacc_object::{Program, elf};
use isacc_source::Sources;

use super::files::{self, Outputs};
use super::session::{Failure, Outcome};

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
    pub fn is_elf(&self) -> bool {
        self.format == Product::Elf
    }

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
    if images.len() > 1 && files::is_standard_stream(path) {
        return Err(Failure::usage(format!("this makes {} images, so `-o` must name a file", images.len())));
    }
    images.into_iter().try_for_each(|image| outputs.add(&with_suffix(path, &image.suffix), image.bytes))
}
