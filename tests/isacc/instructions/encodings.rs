//! Text must give the bytes that GNU's assembler gives, and those must disassemble to text that gives them again.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;

use isacc_cpu::Decoder;

use super::draw::{self, Instance};
use super::{Trial, is_listed};
use crate::Finished;

/// Each line has a slot of its own, so that one difference does not move the rest.
const SLOT: usize = 32;
const BASE: u64 = 0x1000_0000;

/// Two lines for each text.
fn source<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    texts.enumerate().fold(String::new(), |mut source, (index, text)| {
        let _ = writeln!(source, "{text}\n.org {}", (index + 1) * SLOT);
        source
    })
}

fn hexadecimal(slot: &[u8]) -> String {
    let length = slot.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    slot[..length].iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Trial<'_> {
    /// Gives the instances that GNU's assembler takes without a word. It is left to know which operands clash.
    pub fn compare_encodings<'i>(&mut self, instances: &'i [Instance]) -> Vec<&'i Instance> {
        let (excused, mut instances): (Vec<_>, Vec<_>) =
            instances.iter().partition(|instance| is_listed(&self.target.assembled_otherwise, instance));
        let mut refused = BTreeMap::new();
        loop {
            let mut complaints = self.complaints(&instances);
            if complaints.is_empty() {
                break;
            }
            while let Some((index, message)) = complaints.pop_last() {
                let instance = instances.remove(index);
                refused.insert(instance.id, (instance, message));
            }
        }
        let taken = BTreeSet::from_iter(instances.iter().map(|instance| instance.id));
        for (instance, message) in refused.into_values().filter(|(instance, _)| !taken.contains(&instance.id)) {
            self.fail("GNU takes no instance", instance, message);
        }

        let (theirs, ours) = (self.gnu_image(), self.own_image(instances.iter().map(|instance| &*instance.text)));
        let texts = self.disassembly(&instances, &ours);
        let again = self.own_image(texts.iter().map(String::as_str));
        for (index, instance) in instances.iter().enumerate() {
            let [theirs, ours, again] =
                [&theirs, &ours, &again].map(|image| hexadecimal(&image[index * SLOT..][..SLOT]));
            if ours != theirs {
                self.fail("bytes", instance, format!("is {ours}, but {theirs} for GNU"));
            } else if again != ours {
                self.fail("round trip", instance, format!("is {ours}, shown as `{}`, which is {again}", texts[index]));
            }
        }
        [instances, excused].concat()
    }

    /// GNU's errors and warnings, by the index of the instance.
    fn complaints(&self, instances: &[&Instance]) -> BTreeMap<usize, String> {
        let preamble = format!("{}\n", self.target.preamble.join("\n"));
        let lines = source(instances.iter().map(|instance| &*instance.text));
        fs::write(self.folder.path("gnu.s"), format!("{preamble}{lines}")).unwrap();
        let Finished { status, errors: messages, .. } =
            Finished::of(self.gnu("as").args(&self.target.assembler_flags).args(["gnu.s", "-o", "gnu.o"]));
        let complaint = |line: &str| {
            let (number, message) = line.strip_prefix("gnu.s:")?.split_once(':')?;
            Some((number.parse::<usize>().ok()?.checked_sub(preamble.lines().count() + 1)? / 2, message.to_owned()))
        };
        let complaints = BTreeMap::from_iter(messages.lines().filter_map(complaint));
        assert!(status == 0 || !complaints.is_empty(), "{messages}");
        complaints
    }

    fn gnu_image(&self) -> Vec<u8> {
        Finished::successful(self.gnu("ld").args([&format!("-Ttext={BASE:#x}"), "--no-relax", "gnu.o", "-o", "gnu"]));
        Finished::successful(self.gnu("objcopy").args(["-O", "binary", "-j", ".text", "gnu", "gnu.bin"]));
        fs::read(self.folder.path("gnu.bin")).unwrap()
    }

    fn own_image<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Vec<u8> {
        fs::write(self.folder.path("own.s"), format!(".global _start\n_start:\n{}", source(texts))).unwrap();
        for command in [
            "as own.s -o own.o",
            &format!("ld -Ttext={BASE:#x} own.o -o own"),
            "objcopy -O binary -j .text own own.bin",
        ] {
            let output = self.folder.command(command).env("ISACC_TARGET", &self.target.description).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        fs::read(self.folder.path("own.bin")).unwrap()
    }

    /// The text of each slot. One line may have become several instructions.
    fn disassembly(&mut self, instances: &[&Instance], image: &[u8]) -> Vec<String> {
        let (cpu, decoder) = (self.cpu, Decoder::new(self.cpu));
        let slots = instances.iter().zip(image.chunks(SLOT)).zip((BASE..).step_by(SLOT));
        let text = |((instance, slot), address): ((&&Instance, &[u8]), u64)| {
            let (units, mut lines, mut offset) = (Vec::from_iter(slot.iter().map(|&byte| byte.into())), Vec::new(), 0);
            while lines.is_empty() || slot[offset..].iter().any(|&byte| byte != 0) {
                let Some(decoded) = decoder.decode(&units[offset..], address + offset as u64) else {
                    self.fail("decoding", instance, format!("is {}, which is no instruction", hexadecimal(slot)));
                    return instance.text.clone();
                };
                lines.push(draw::text(cpu, &decoded, address + offset as u64));
                offset += cpu.length(&decoded.rule) as usize;
            }
            lines.join("\n")
        };
        slots.map(text).collect()
    }
}
