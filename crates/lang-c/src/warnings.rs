//! Which warnings are on, and which are errors, under GCC's `-W` names.

use isacc_source::{Diagnostic, Severity, Span};

/// The flag that turns a warning on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Default,
    All,
    Extra,
}

macro_rules! warnings {
    ($($variant:ident = $name:literal $group:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Warning { $($variant,)* }

        const TABLE: &[(&str, Group)] = &[$(($name, Group::$group),)*];
    };
}

warnings! {
    Attributes = "attributes" Default,
    Constraint = "constraint" Default,
    Deprecated = "deprecated-declarations" Default,
    DiscardedQualifiers = "discarded-qualifiers" Default,
    DivisionByZero = "div-by-zero" Default,
    ImplicitFunction = "implicit-function-declaration" Default,
    ImplicitInt = "implicit-int" Default,
    IncompatiblePointers = "incompatible-pointer-types" Default,
    IntConversion = "int-conversion" Default,
    Multichar = "multichar" Default,
    Overflow = "overflow" Default,
    PointerToIntCast = "pointer-to-int-cast" Default,
    ReturnLocalAddress = "return-local-addr" Default,
    ShiftCountNegative = "shift-count-negative" Default,
    ShiftCountOverflow = "shift-count-overflow" Default,
    SizeofArrayArgument = "sizeof-array-argument" Default,
    UnusedResult = "unused-result" Default,
    Address = "address" All,
    ArrayBounds = "array-bounds" All,
    Format = "format" All,
    LogicalNotParentheses = "logical-not-parentheses" All,
    Parentheses = "parentheses" All,
    PointerSign = "pointer-sign" All,
    ReturnType = "return-type" All,
    Switch = "switch" All,
    Uninitialized = "uninitialized" All,
    UnknownPragmas = "unknown-pragmas" All,
    UnusedButSet = "unused-but-set-variable" All,
    UnusedFunction = "unused-function" All,
    UnusedLabel = "unused-label" All,
    UnusedValue = "unused-value" All,
    UnusedVariable = "unused-variable" All,
    EmptyBody = "empty-body" Extra,
    SignCompare = "sign-compare" Extra,
    TypeLimits = "type-limits" Extra,
    UnusedParameter = "unused-parameter" Extra,
}

/// A choice for some warnings, as sets of bits. A flag that names a warning beats one that
/// names its group, in whichever order they come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Choice {
    chosen: u64,
    named: u64,
}

impl Choice {
    fn set(&mut self, members: u64, on: bool, by_name: bool) {
        let changed = if by_name { members } else { members & !self.named };
        self.chosen = if on { self.chosen | changed } else { self.chosen & !changed };
        self.named |= if by_name { members } else { 0 };
    }
}

fn members(belongs: impl Fn(&str, Group) -> bool) -> u64 {
    TABLE.iter().enumerate().map(|(index, &(name, group))| u64::from(belongs(name, group)) << index).sum()
}

/// The state that `-W` flags set. The default is GCC's without flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Warnings {
    enabled: Choice,
    errors: Choice,
    silent: bool,
}

impl Default for Warnings {
    fn default() -> Warnings {
        let enabled = Choice { chosen: members(|_, group| group == Group::Default), named: 0 };
        Warnings { enabled, errors: Choice::default(), silent: false }
    }
}

impl Warnings {
    /// Applies one whole flag, such as `-w`, `-Wall`, `-Wno-format` or `-Werror=return-type`.
    /// Returns `false`, having changed nothing, if it names no warning of ours.
    pub fn apply(&mut self, flag: &str) -> bool {
        self.silent |= flag == "-w";
        let Some(name) = flag.strip_prefix("-W") else { return flag == "-w" };
        let (name, on) = name.strip_prefix("no-").map_or((name, true), |name| (name, false));
        if name == "error" {
            self.errors.set(u64::MAX, on, false);
            return true;
        }
        let (name, as_error) = name.strip_prefix("error=").map_or((name, false), |name| (name, true));
        let (name, on) = name.split_once('=').map_or((name, on), |(name, level)| (name, on && level != "0"));
        let chosen = members(|known, group| match name {
            "all" => group == Group::All,
            "extra" | "" => group == Group::Extra,
            "unused" => known.starts_with("unused-") && group == Group::All,
            "implicit" => known.starts_with("implicit-"),
            _ => known == name,
        });
        let by_name = chosen.count_ones() == 1;
        if as_error {
            self.errors.set(chosen, on, true);
        }
        if on || !as_error {
            self.enabled.set(chosen, on, by_name);
        }
        chosen != 0
    }

    /// Whether `-w` was given.
    pub fn is_silent(&self) -> bool {
        self.silent
    }

    /// Whether `-Werror` was given.
    pub fn are_errors(&self) -> bool {
        self.errors.chosen >> 63 != 0
    }

    pub(crate) fn diagnostic(&self, warning: Warning, span: Span, message: &str) -> Option<Diagnostic> {
        let severity = self.severity(warning)?;
        Some(Diagnostic { severity, ..Diagnostic::error(span, format!("{message} [-W{}]", TABLE[warning as usize].0)) })
    }

    /// How a warning is reported; `None` if it is off.
    pub(crate) fn severity(&self, warning: Warning) -> Option<Severity> {
        let has = |choice: Choice| choice.chosen >> warning as u32 & 1 != 0;
        (has(self.enabled) && !self.silent).then(|| if has(self.errors) { Severity::Error } else { Severity::Warning })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_warning_beats_its_group() {
        let mut warnings = Warnings::default();
        for flag in ["-Wno-format", "-Wno-error=switch", "-Wall", "-Werror"] {
            assert!(warnings.apply(flag));
        }
        assert!(!warnings.apply("-Wnonsense"));
        assert_eq!(warnings.severity(Warning::Format), None);
        assert_eq!(warnings.severity(Warning::Switch), Some(Severity::Warning));
        assert_eq!(warnings.severity(Warning::UnusedValue), Some(Severity::Error));
        assert_eq!(warnings.severity(Warning::SignCompare), None);
    }
}
