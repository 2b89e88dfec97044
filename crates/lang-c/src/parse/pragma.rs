//! The pragmas that reach the parser. They may stand between any two tokens, so they are taken
//! out of the stream, and obeyed as reading passes their place.

use isacc_preprocess::{Token, TokenKind};

use super::Parser;
use crate::warnings::{Warning, Warnings};

pub struct Pragmas {
    /// Each with the position of the token that follows it; the last comes first.
    waiting: Vec<(usize, Token)>,
    /// The greatest alignment of a member, from `#pragma pack`.
    pub packing: Option<u64>,
    pushed_packings: Vec<Option<u64>>,
    pushed_warnings: Vec<Warnings>,
}

impl Pragmas {
    pub fn extract(tokens: &mut Vec<Token>) -> Pragmas {
        let (mut waiting, mut kept) = (Vec::new(), 0);
        tokens.retain(|token| {
            let is_pragma = token.kind == TokenKind::Pragma;
            waiting.extend(is_pragma.then_some((kept, *token)));
            kept += usize::from(!is_pragma);
            !is_pragma
        });
        waiting.reverse();
        Pragmas { waiting, packing: None, pushed_packings: Vec::new(), pushed_warnings: Vec::new() }
    }

    /// Gives `false` for arguments that make no sense.
    fn pack(&mut self, arguments: &[&str]) -> bool {
        let alignment = arguments.last().and_then(|last| last.parse::<u64>().ok());
        match (arguments, alignment) {
            (_, Some(alignment)) if alignment != 0 && !alignment.is_power_of_two() => return false,
            ([], _) | ([_], Some(_)) => self.packing = None,
            (["push"], _) | (["push", _], Some(_)) => self.pushed_packings.push(self.packing),
            (["pop"], _) => self.packing = self.pushed_packings.pop().flatten(),
            _ => return false,
        }
        self.packing = alignment.map_or(self.packing, |alignment| (alignment != 0).then_some(alignment));
        true
    }
}

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn obey_pragmas(&mut self) {
        while let Some((_, token)) = self.pragmas.waiting.pop_if(|(position, _)| *position <= self.position) {
            self.pragma(token);
        }
    }

    #[cold]
    fn pragma(&mut self, token: Token) {
        let text = self.check.text(token.spelling).to_owned();
        let words: Vec<&str> = text.split(['(', ')', ',', '"', ' ', '\t']).filter(|word| !word.is_empty()).collect();
        let check = &mut *self.check;
        match words[..] {
            ["pack", ref arguments @ ..] => {
                if !self.pragmas.pack(arguments) {
                    check.error(token.span, "`#pragma pack` takes a power of two, `push`, both, `pop`, or nothing");
                }
            }
            ["weak", name] if !name.contains('=') => check.weak_names.push(check.names.intern(name)),
            ["weak" | "redefine_extname" | "scalar_storage_order", ..] => {
                _ = check.error(token.span, "this pragma is not supported")
            }
            ["GCC", "diagnostic", "push"] => self.pragmas.pushed_warnings.push(check.warnings),
            ["GCC", "diagnostic", "pop"] => {
                check.warnings = self.pragmas.pushed_warnings.pop().unwrap_or(check.options.warnings)
            }
            ["GCC", "diagnostic", action, flag] => {
                let prefixes: &[&str] = match action {
                    "ignored" => &["-Wno-"],
                    "error" => &["-Werror="],
                    _ => &["-W", "-Wno-error="],
                };
                for prefix in prefixes {
                    check.warnings.apply(&flag.replacen("-W", prefix, 1));
                }
            }
            [] | ["GCC" | "STDC" | "message", ..] => {}
            _ => check.warn(Warning::UnknownPragmas, token.span, "this pragma is ignored"),
        }
    }
}
