//! The `floats` block of an ABI.

use super::{Parser, Result, error};
use crate::{FloatAbi, FloatAggregates, FloatOverflow, FloatVariadic, RegisterFileId};

const SETTINGS: [&str; 9] =
    ["arguments", "results", "preserved", "aggregates", "overflow", "variadic", "count", "boxed", "packed"];

impl Parser<'_> {
    /// Reads the block, which changes only what it names of an earlier one.
    pub fn float_abi(&mut self, earlier: Option<FloatAbi>) -> Result<FloatAbi> {
        let start = self.peek().span;
        let mut floats = earlier.unwrap_or(FloatAbi {
            file: RegisterFileId::from_u32(0),
            arguments: Vec::new(),
            results: Vec::new(),
            preserved: Vec::new(),
            aggregates: FloatAggregates::None,
            overflow: FloatOverflow::Whole,
            variadic: FloatVariadic::Named,
            count: None,
            is_boxed: false,
            is_packed: false,
        });
        self.settings(|_| false, |parser| parser.float_setting(&mut floats))?;
        let named = || floats.results.iter().chain(&floats.arguments).chain(&floats.preserved);
        let mut files = self.cpu.files.iter();
        let found = files.find(|(_, file)| named().all(|&register| file.number_of(register).is_some()));
        let Some((file, &result)) = found.map(|(file, _)| file).zip(floats.results.first()) else {
            return error(self.since(start), "`floats` needs `results`, and all its registers must be in one file");
        };
        if ![32, 64].contains(&self.cpu.registers[result].width) {
            return error(self.since(start), "a register for floats has 32 or 64 bits");
        }
        if let Some(&both) = floats.results.iter().find(|result| floats.preserved.contains(result)) {
            let name = &self.cpu.registers[both].name;
            return error(self.since(start), format!("`{name}` cannot be in both `results` and `preserved`"));
        }
        Ok(FloatAbi { file, ..floats })
    }

    fn float_setting(&mut self, floats: &mut FloatAbi) -> Result<()> {
        match self.keyword(&SETTINGS)? {
            "arguments" => floats.arguments = self.registers()?,
            "results" => floats.results = self.registers()?,
            "preserved" => floats.preserved = self.registers()?,
            "aggregates" => {
                floats.aggregates = self.choice(&[
                    ("none", FloatAggregates::None),
                    ("words", FloatAggregates::Words),
                    ("homogeneous", FloatAggregates::Homogeneous),
                    ("flattened", FloatAggregates::Flattened),
                ])?;
            }
            "overflow" => {
                floats.overflow = self.choice(&[
                    ("whole", FloatOverflow::Whole),
                    ("closed", FloatOverflow::Closed),
                    ("general", FloatOverflow::General),
                ])?;
            }
            "variadic" => {
                floats.variadic = self.choice(&[
                    ("all", FloatVariadic::All),
                    ("named", FloatVariadic::Named),
                    ("none", FloatVariadic::None),
                ])?;
            }
            "count" => floats.count = Some(self.register()?),
            "boxed" => floats.is_boxed = true,
            _ => floats.is_packed = true,
        }
        Ok(())
    }
}
