//! Turns comments into blanks and statement separators into line breaks, keeping every offset.

use isacc_cpu::Syntax;

/// Fails with the offset of a comment that has no end.
pub fn blank(syntax: &Syntax, text: &str) -> Result<String, usize> {
    let mut is_special = [false; 256];
    let marks = syntax.comments.iter().chain(&syntax.separator).filter_map(|mark| mark.bytes().next());
    marks.chain(*b"\"'/#").for_each(|byte| is_special[usize::from(byte)] = true);
    let (mut blanked, mut position) = (String::with_capacity(text.len()), 0);
    while let Some(plain) = text.bytes().skip(position).position(|byte| is_special[usize::from(byte)]) {
        let start = position + plain;
        let rest = &text[start..];
        let starts_with = |mark: &String| !mark.is_empty() && rest.starts_with(mark);
        let is_first = || text[..start].trim_end_matches([' ', '\t']).bytes().last().is_none_or(|byte| byte == b'\n');
        let (length, replacement) = if let Some(inside) = rest.strip_prefix("/*") {
            (inside.find("*/").ok_or(start)? + 4, ' ')
        } else if syntax.comments.iter().any(starts_with) || rest.starts_with('#') && is_first() {
            (rest.find('\n').unwrap_or(rest.len()), ' ')
        } else if let Some(separator) = syntax.separator.iter().find(|mark| starts_with(mark)) {
            (separator.len(), '\n')
        } else {
            position = text.ceil_char_boundary(start + literal_length(rest.as_bytes()));
            continue;
        };
        blanked += &text[blanked.len()..start];
        // A comment that spans lines ends the statement before it.
        let blank = |byte| if byte == b'\n' { '\n' } else { replacement };
        blanked.extend(rest.bytes().take(length).map(blank));
        position = start + length;
    }
    blanked += &text[blanked.len()..];
    Ok(blanked)
}

/// The length of a string or a character, in which nothing starts a comment; otherwise 1.
fn literal_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', b'\\', _, ..] | [b'\'', _, b'\'', ..] => 3,
        [b'\'', _, ..] => 2,
        [b'"', ..] => {
            let mut length = 1;
            loop {
                match bytes[length..] {
                    [] | [b'\n', ..] => return length,
                    [b'"', ..] => return length + 1,
                    [b'\\', _, ..] => length += 2,
                    _ => length += 1,
                }
            }
        }
        _ => 1,
    }
}
