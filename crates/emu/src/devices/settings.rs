//! Reads and checks the settings that a description gives a device.

use std::ops::RangeInclusive;

use isacc_cpu::{Cpu, Device, Setting, SettingValue};
use isacc_source::Diagnostic;

pub struct Settings<'a> {
    pub cpu: &'a Cpu,
    pub device: &'a Device,
    asked: Vec<&'static str>,
}

impl<'a> Settings<'a> {
    pub fn new(cpu: &'a Cpu, device: &'a Device) -> Settings<'a> {
        Settings { cpu, device, asked: Vec::new() }
    }

    fn find(&mut self, name: &'static str) -> Result<Option<&'a Setting>, Diagnostic> {
        self.asked.push(name);
        let mut found = self.device.settings.iter().filter(|setting| setting.name == name);
        match (found.next(), found.next()) {
            (_, Some(again)) => Err(Diagnostic::error(again.span, format!("`{name}` is set twice"))),
            (setting, None) => Ok(setting),
        }
    }

    pub fn numbers<const N: usize>(
        &mut self,
        name: &'static str,
        range: RangeInclusive<u64>,
    ) -> Result<Option<[u64; N]>, Diagnostic> {
        let Some(setting) = self.find(name)? else { return Ok(None) };
        let number = |value: &SettingValue| match *value {
            SettingValue::Number(number) => u64::try_from(number).ok().filter(|number| range.contains(number)),
            SettingValue::Text(_) => None,
        };
        let numbers: Option<Vec<u64>> = setting.values.iter().map(number).collect();
        numbers.and_then(|numbers| numbers.try_into().ok()).map(Some).ok_or_else(|| {
            let count = if N == 1 { "a number".to_owned() } else { format!("{N} numbers") };
            let most = if *range.end() == u64::MAX { "up".to_owned() } else { format!("to {}", range.end()) };
            Diagnostic::error(setting.span, format!("`{name}` takes {count} from {} {most}", range.start()))
        })
    }

    pub fn number(&mut self, name: &'static str, range: RangeInclusive<u64>) -> Result<Option<u64>, Diagnostic> {
        Ok(self.numbers(name, range)?.map(|[number]| number))
    }

    pub fn required(&mut self, name: &'static str, range: RangeInclusive<u64>) -> Result<u64, Diagnostic> {
        self.number(name, range)?.ok_or_else(|| self.error(format!("needs the setting `{name}`")))
    }

    /// The number of the interrupt that the device requests, if it does.
    pub fn interrupt(&mut self) -> Result<Option<u64>, Diagnostic> {
        match self.number("interrupt", 0..=u64::MAX)? {
            Some(_) if self.cpu.interrupts.is_none() => {
                Err(self.error("requests an interrupt, but the description has no `interrupts` block"))
            }
            number => Ok(number),
        }
    }

    pub fn error(&self, predicate: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(self.device.span, format!("`{}` {predicate}", self.device.kind))
    }

    /// Refuses any setting that the device did not ask for.
    pub fn finish(self) -> Result<(), Diagnostic> {
        let Some(Setting { name, span, .. }) =
            self.device.settings.iter().find(|one| !self.asked.contains(&&*one.name))
        else {
            return Ok(());
        };
        let known = if self.asked.is_empty() { "none".to_owned() } else { self.asked.join(", ") };
        let error = Diagnostic::error(*span, format!("`{}` has no setting `{name}`", self.device.kind));
        Err(error.suggest(name, self.asked).note(format!("its settings: {known}")))
    }
}
