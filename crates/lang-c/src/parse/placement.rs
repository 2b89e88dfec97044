//! The specifiers that only some kinds of declaration may have.

use isacc_source::Span;

use super::Parser;
use super::specifier::Specifiers;
use crate::check::StorageClass;
use crate::tree::Flag;
use crate::types::Type;
use crate::warnings::Warning;

/// What a declarator declares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declared {
    Variable,
    Function,
    Typedef,
    Parameter,
    Member,
    BitField,
    TypeName,
}

impl Declared {
    fn noun(self) -> &'static str {
        match self {
            Declared::Variable => "a variable",
            Declared::Function => "a function",
            Declared::Typedef => "a `typedef`",
            Declared::Parameter => "a parameter",
            Declared::Member => "a member",
            Declared::BitField => "a bit-field",
            Declared::TypeName => "the name of a type",
        }
    }
}

fn misplaced_constant(specifiers: &Specifiers, declared: Declared) -> Option<String> {
    match declared {
        _ if !specifiers.attributes.has(Flag::Constexpr) => None,
        Declared::Variable if specifiers.class != Some(StorageClass::Extern) => None,
        Declared::Variable => Some("an `extern` variable cannot be `constexpr`".into()),
        _ => Some(format!("{} cannot be `constexpr`", declared.noun())),
    }
}

fn misplaced_inference(specifiers: &Specifiers, declared: Declared, of: Type) -> Option<String> {
    let is_plain_variable = declared == Declared::Variable && of == specifiers.of;
    (specifiers.is_inferred && !is_plain_variable)
        .then(|| "only a variable that is declared by its name alone can take the type of its initializer".into())
}

impl Parser<'_, '_> {
    pub(super) fn check_placement(&mut self, specifiers: &Specifiers, declared: Declared, of: Type, span: Span) {
        let problems = [
            self.misplaced_thread_local(specifiers, declared),
            self.misplaced_alignment(specifiers, declared, of),
            misplaced_constant(specifiers, declared),
            misplaced_inference(specifiers, declared, of),
        ];
        for problem in problems.into_iter().flatten() {
            self.check.error(span, problem);
        }
        if let Some(word) = specifiers.function_word {
            let problem = format!("only a function can be `{word}`");
            match declared {
                Declared::Function => {}
                Declared::Variable | Declared::Typedef | Declared::Parameter => {
                    self.check.warn(Warning::Constraint, span, problem)
                }
                Declared::Member | Declared::BitField | Declared::TypeName => _ = self.check.error(span, problem),
            }
        }
    }

    fn misplaced_thread_local(&self, specifiers: &Specifiers, declared: Declared) -> Option<String> {
        let is_lasting = match specifiers.class {
            None => self.check.is_file_scope(),
            Some(class) => matches!(class, StorageClass::Static | StorageClass::Extern),
        };
        match declared {
            _ if !specifiers.attributes.has(Flag::ThreadLocal) => None,
            Declared::Variable if is_lasting => None,
            Declared::Variable => Some("a `_Thread_local` variable must be `static` or `extern` here".into()),
            _ => Some(format!("{} cannot be `_Thread_local`", declared.noun())),
        }
    }

    /// The attribute `aligned` is freer than `_Alignas`, and is not checked.
    fn misplaced_alignment(&self, specifiers: &Specifiers, declared: Declared, of: Type) -> Option<String> {
        let (asked, natural) = (specifiers.align_as?, self.check.types.alignment(of));
        match declared {
            Declared::Variable if specifiers.class == Some(StorageClass::Register) => {
                Some("a register variable cannot have `_Alignas`".into())
            }
            Declared::Variable | Declared::Member | Declared::TypeName => (asked < natural)
                .then(|| format!("`_Alignas` cannot lower the alignment of `{}` from {natural}", self.check.show(of))),
            _ => Some(format!("{} cannot have `_Alignas`", declared.noun())),
        }
    }
}
