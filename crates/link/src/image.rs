//! Memory images: what a program puts in each memory, in the forms that simulators, FPGA tools and ROM
//! programmers read. The sections become runs of words, and each format only spells those out.

use std::fmt::Write;

use isacc_bits::{Endian, Width};
use isacc_cpu::{Board, Cpu, MemoryId};
use isacc_object::{PlacedSection, Program, SectionKind};
use isacc_source::Diagnostic;

/// In one image. One without addresses spells out the gaps between sections, which can be most of the address space.
const MOST_WORDS: u64 = 1 << 26;
const WIDEST_WORD: Width = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Binary,
    IntelHex,
    /// For Verilog's `$readmemh`.
    Memh,
    /// The same, but with the memory's own addresses, as GNU objcopy writes it.
    Verilog,
    Coe,
    Mif,
    Logisim,
}

impl Format {
    pub const NAMES: [(&str, Format); 7] = [
        ("bin", Format::Binary),
        ("ihex", Format::IntelHex),
        ("memh", Format::Memh),
        ("verilog", Format::Verilog),
        ("coe", Format::Coe),
        ("mif", Format::Mif),
        ("logisim", Format::Logisim),
    ];

    pub fn named(name: &str) -> Option<Format> {
        Format::NAMES.iter().find(|known| known.0 == name).map(|known| known.1)
    }
}

#[derive(Clone, Copy)]
pub struct ImageOptions<'a> {
    pub format: Format,
    /// With a board, an image starts where its ROM or RAM does. A `bin` image of code never starts below the program.
    pub board: Option<&'a Board>,
    /// The bits in a word of the image: a whole number of address units. By default, one.
    pub width: Option<Width>,
    /// Makes one image for each byte of the word, for ROM chips that are 8 bits wide.
    pub lanes: bool,
    /// What lies between sections.
    pub fill: u8,
    /// The image of code is filled up to this address.
    pub end: Option<u64>,
}

impl ImageOptions<'_> {
    pub fn new(format: Format) -> Self {
        ImageOptions { format, board: None, width: None, lanes: false, fill: 0, end: None }
    }
}

#[derive(Clone, Debug)]
pub struct Image {
    /// What goes before the file's extension, such as `.data` or `.code.1`; empty when there can be only one image.
    pub suffix: String,
    pub bytes: Vec<u8>,
}

/// Words at consecutive addresses.
struct Run {
    address: u64,
    words: Vec<u64>,
}

impl Run {
    fn end(&self) -> u64 {
        self.address + self.words.len() as u64
    }
}

/// What one memory, or one lane of it, holds. Addresses count words.
struct Contents {
    width: Width,
    origin: u64,
    depth: u64,
    filler: u64,
    runs: Vec<Run>,
}

/// One image for the code memory and, where that is another, one for the data memory.
pub fn images(cpu: &Cpu, program: &Program, options: &ImageOptions) -> Result<Vec<Image>, Diagnostic> {
    let memories = if cpu.code == cpu.data { &[cpu.code][..] } else { &[cpu.code, cpu.data] };
    let mut images = Vec::new();
    for &memory in memories {
        let error = Diagnostic::unplaced;
        let contents = Contents::of(cpu, program, memory, options).map_err(error)?;
        let suffix = if memories.len() > 1 { format!(".{}", cpu.memories[memory].name) } else { String::new() };
        let mut add = |suffix: String, contents: &Contents| {
            contents.write(options.format, cpu.endian).map(|bytes| images.push(Image { suffix, bytes })).map_err(error)
        };
        if options.lanes {
            (0..contents.width.div_ceil(8))
                .try_for_each(|lane| add(format!("{suffix}.{lane}"), &contents.lane(lane)))?;
        } else {
            add(suffix, &contents)?;
        }
    }
    Ok(images)
}

/// Packs the units of sections, which are in order of load address, into words.
fn runs(cpu: &Cpu, sections: &[&PlacedSection], per_word: u64, filler: u64) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for section in sections {
        let unit = cpu.memories[section.memory].unit;
        let unit_mask = isacc_bits::mask_u64(unit);
        let first = section.load_address / per_word;
        if runs.last().is_none_or(|run| run.end() < first) {
            runs.push(Run { address: first, words: Vec::new() });
        }
        let Some(run) = runs.last_mut() else { continue };
        for (value, address) in cpu.units_from_bytes(section.memory, &section.bytes).zip(section.load_address..) {
            let index = (address / per_word - run.address) as usize;
            if index == run.words.len() {
                run.words.push(filler);
            }
            let shift = cpu.endian.significance((address % per_word) as usize, per_word as usize) as Width * unit;
            run.words[index] = run.words[index] & !(unit_mask << shift) | value << shift;
        }
    }
    runs
}

impl Contents {
    fn of(cpu: &Cpu, program: &Program, memory: MemoryId, options: &ImageOptions) -> Result<Contents, String> {
        let unit = cpu.memories[memory].unit;
        let width = options.width.unwrap_or(unit);
        if width == 0 || !width.is_multiple_of(unit) || width > WIDEST_WORD {
            return Err(format!("a word of the image has to be a multiple of {unit} bits, and at most {WIDEST_WORD}"));
        }
        let per_word = u64::from(width / unit);
        let mut sections: Vec<&PlacedSection> = program.loaded().collect();
        sections.retain(|section| section.memory == memory && section.kind != SectionKind::Zeroed);
        sections.sort_by_key(|section| section.load_address);
        let words = sections.iter().map(|section| section.size / per_word).fold(0, u64::saturating_add);
        if words > MOST_WORDS {
            return Err(format!("the image would have {words} words; the limit is {MOST_WORDS}"));
        }

        let lowest = sections.first().map_or(0, |section| section.load_address);
        let board = options.board.filter(|_| options.format != Format::Binary || memory != cpu.code);
        let ranges = board.into_iter().flat_map(|board| &board.regions).map(|region| region.range);
        let home = ranges.filter(|range| range.memory == memory).find(|&range| range.addresses().contains(&lowest));
        let (origin, depth) = home.map_or((lowest, 0), |range| (range.start, range.size));
        let filler = u64::from_ne_bytes([options.fill; 8]) & isacc_bits::mask_u64(width);

        let mut runs = runs(cpu, &sections, per_word, filler);
        if let Some(end) = options.end.filter(|_| memory == cpu.code).map(|end| end.div_ceil(per_word))
            && runs.last().is_some_and(|run| run.end() < end)
        {
            runs.push(Run { address: end, words: Vec::new() });
        }
        Ok(Contents { width, origin: origin / per_word, depth: depth / per_word, filler, runs })
    }

    /// Lane 0 is the least significant byte.
    fn lane(&self, lane: Width) -> Contents {
        let byte = |word: &u64| word >> (8 * lane) & 0xFF;
        let runs =
            self.runs.iter().map(|run| Run { address: run.address, words: run.words.iter().map(byte).collect() });
        Contents { width: 8, filler: byte(&self.filler), runs: runs.collect(), ..*self }
    }

    fn length(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.end() - self.origin)
    }

    /// Every word from the origin on.
    fn words(&self) -> Result<impl Iterator<Item = u64>, String> {
        if self.length() > MOST_WORDS {
            let last = self.origin + self.length() - 1;
            let advice = "give the data a load address beside the code, or choose `ihex`, which skips gaps";
            return Err(format!(
                "the image would reach from {:#x} to {last:#x}, past the limit of {MOST_WORDS} words; {advice}",
                self.origin
            ));
        }
        let ends = [self.origin].into_iter().chain(self.runs.iter().map(Run::end));
        Ok(self.runs.iter().zip(ends).flat_map(|(run, previous_end)| {
            std::iter::repeat_n(self.filler, (run.address - previous_end) as usize).chain(run.words.iter().copied())
        }))
    }

    fn bytes(&self, words: impl Iterator<Item = u64>, endian: Endian) -> Vec<u8> {
        let count = self.width.div_ceil(8) as usize;
        words.flat_map(|word| (0..count).map(move |at| (word >> (8 * endian.significance(at, count))) as u8)).collect()
    }

    fn write(&self, format: Format, endian: Endian) -> Result<Vec<u8>, String> {
        let digits = self.width.div_ceil(4) as usize;
        let list = |separator: &str| -> Result<String, String> {
            let mut text = String::new();
            for word in self.words()? {
                let _ = write!(text, "{}{word:0digits$x}", if text.is_empty() { "" } else { separator });
            }
            // The tools refuse an empty list.
            Ok(if text.is_empty() { "0".repeat(digits) } else { text })
        };
        let text = match format {
            Format::Binary => return Ok(self.bytes(self.words()?, endian)),
            Format::IntelHex => self.intel_hex(endian)?,
            Format::Memh => list("\n")? + "\n",
            Format::Verilog => self.verilog(digits),
            Format::Logisim => format!("v2.0 raw\n{}\n", list("\n")?),
            Format::Coe => {
                format!("memory_initialization_radix=16;\nmemory_initialization_vector=\n{};\n", list(",\n")?)
            }
            Format::Mif => self.mif(digits)?,
        };
        Ok(text.into_bytes())
    }

    fn verilog(&self, digits: usize) -> String {
        let mut text = String::new();
        for run in self.runs.iter().filter(|run| !run.words.is_empty()) {
            let _ = write!(text, "@{:08X}\r\n", run.address);
            for line in run.words.chunks(32 / digits) {
                let words: Vec<String> = line.iter().map(|word| format!("{word:0digits$X}")).collect();
                let _ = write!(text, "{}\r\n", words.join(" "));
            }
        }
        text
    }

    fn mif(&self, digits: usize) -> Result<String, String> {
        let (length, depth) = (self.length(), self.depth.max(self.length()).max(1));
        let mut text =
            format!("WIDTH={};\nDEPTH={depth};\nADDRESS_RADIX=HEX;\nDATA_RADIX=HEX;\nCONTENT BEGIN\n", self.width);
        for (address, word) in self.words()?.enumerate() {
            let _ = writeln!(text, "{address:x} : {word:0digits$x};");
        }
        if length < depth {
            let _ = writeln!(text, "[{length:x}..{:x}] : {:0digits$x};", depth - 1, self.filler);
        }
        Ok(text + "END;\n")
    }

    /// Its addresses are the memory's own, counted in bytes.
    fn intel_hex(&self, endian: Endian) -> Result<String, String> {
        const RECORD: u64 = 16;
        const BANK: u64 = 1 << 16;
        let (mut text, mut bank) = (String::new(), 0);
        for run in &self.runs {
            let bytes = self.bytes(run.words.iter().copied(), endian);
            let mut address = run.address.saturating_mul(self.width.div_ceil(8).into());
            if address.saturating_add(bytes.len() as u64) > BANK * BANK {
                return Err(format!("Intel HEX has addresses of 32 bits, and the program lies at {address:#x}"));
            }
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                if address / BANK != bank {
                    bank = address / BANK;
                    write_record(&mut text, Record::Bank, 0, &(bank as u16).to_be_bytes());
                }
                let (data, after) = rest.split_at(rest.len().min(RECORD.min(BANK - address % BANK) as usize));
                write_record(&mut text, Record::Data, address as u16, data);
                (address, rest) = (address + data.len() as u64, after);
            }
        }
        write_record(&mut text, Record::End, 0, &[]);
        Ok(text)
    }
}

#[derive(Clone, Copy)]
enum Record {
    Data = 0,
    End = 1,
    Bank = 4,
}

fn write_record(text: &mut String, kind: Record, address: u16, data: &[u8]) {
    let [high, low] = address.to_be_bytes();
    let mut sum = 0_u8;
    text.push(':');
    for &byte in [data.len() as u8, high, low, kind as u8].iter().chain(data) {
        sum = sum.wrapping_add(byte);
        let _ = write!(text, "{byte:02X}");
    }
    let _ = write!(text, "{:02X}\r\n", sum.wrapping_neg());
}
