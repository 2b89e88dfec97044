//! The bits of an instruction, as a picture and as a table.

use isacc_bits::{Width, mask};
use isacc_cpu::{BitField, Content};

/// Where a diagram goes on in another row.
const COLUMNS: usize = 110;

/// A field in its word.
pub struct Placed<'a> {
    pub field: BitField<'a>,
    /// Counted from 1.
    pub word: usize,
    pub word_width: Width,
    pub low: Width,
    pub value: Option<u128>,
    pub meaning: String,
}

impl Placed<'_> {
    fn range(&self) -> String {
        match self.field.width {
            None => "varies".to_owned(),
            Some(1) => self.low.to_string(),
            Some(width) => format!("{}-{}", self.low + width - 1, self.low),
        }
    }

    fn digits(&self) -> String {
        let width = self.field.width.unwrap_or(3) as usize;
        match (self.value, self.field.content) {
            (Some(value), _) => format!("{value:0width$b}"),
            (None, Content::Ignored) => "x".repeat(width),
            (None, _) => ".".repeat(width),
        }
    }

    fn hexadecimal(&self, bits: u128) -> String {
        format!("{:#0digits$x}", bits << self.low, digits = self.word_width.div_ceil(4) as usize + 2)
    }
}

/// Three lines for each row: positions, bits and names. A double bar starts a word.
pub fn diagram(fields: &[Placed]) -> Vec<String> {
    let (mut rows, mut word) = (Vec::<[String; 3]>::new(), 1);
    for placed in fields {
        let cells = [placed.range(), placed.digits(), placed.field.name.clone()];
        let width = cells.iter().map(String::len).max().unwrap_or(0);
        let bar = if std::mem::replace(&mut word, placed.word) == placed.word { "|" } else { "||" };
        if rows.last().is_none_or(|row| row[0].len() + width + 4 > COLUMNS) {
            rows.push(Default::default());
        }
        for (line, cell) in rows.iter_mut().last().into_iter().flatten().zip(cells) {
            *line += &format!("{bar} {cell:^width$} ");
        }
    }
    let lines = rows.iter().flat_map(|row| row.iter().map(|line| format!("{line}|")).chain([String::new()]));
    lines.collect()
}

/// Each field's mask, and its value in place, so that the values of a word add up to it.
pub fn table(fields: &[Placed]) -> Vec<String> {
    let has_words = fields.iter().any(|placed| placed.word > 1);
    let row = |placed: &Placed| {
        let name = match (&placed.field.name[..], placed.field.content) {
            ("", Content::Ignored) => "(ignored)",
            ("", _) => "(fixed)",
            (name, _) => name,
        };
        let mask = placed.field.width.map(|width| placed.hexadecimal(mask(width))).unwrap_or_default();
        let value = placed.value.map(|value| placed.hexadecimal(value)).unwrap_or_default();
        vec![placed.word.to_string(), name.to_owned(), placed.range(), mask, value, placed.meaning.clone()]
    };
    let heading = ["word", "field", "bits", "mask", "value", "meaning"].map(String::from).to_vec();
    let rows = std::iter::once(heading).chain(fields.iter().map(row));
    aligned(&Vec::from_iter(rows.map(|mut row| row.split_off(usize::from(!has_words)))))
}

/// Rows with their cells in columns.
pub fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(width));
    let line = |row: &Vec<String>| row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
    rows.iter().map(line).collect()
}
