//! Lays written bits out as pieces, and checks that every operand can be read back from them.

use cranelift_entity::PrimaryMap;
use isacc_bits::{WIDEST, Width, mask};
use isacc_source::{Diagnostic, Span};

use super::bits::{Bits, ONE_DEFAULT, Type, Written};
use super::formula::Use;
use super::lexer::Token;
use super::names::{Body, Meaning, Scope, bind, in_call};
use super::tree::{Shape, Term};
use super::width::bits;
use super::{Parser, Result, error, limit};
use crate::{
    Arithmetic, Encoding, Field, FormId, Formula, Operand, OperandId, OperandKind, Piece, Prefix, Signedness, Size,
};

/// An encoding while it is laid out.
pub struct Layout<'a> {
    pub encoding: Encoding,
    pub prefix: Prefix,
    /// Where each word is written.
    pub spans: Vec<Span>,
    operands: &'a PrimaryMap<OperandId, Operand>,
    /// The fields whose width is to be that of the bits placed.
    open: Vec<usize>,
    /// Nothing decodes it, so a field may take both signed and unsigned values.
    is_relocation: bool,
}

/// How a field is read when only its width is written. One that took both signed and unsigned results would
/// decode a negative one as another value than was written, so only an operand that means both gets that.
fn plain_signedness(kind: OperandKind, formula: &Formula, width: Width) -> Signedness {
    let is_bare = matches!(formula, Formula::Operand(_));
    let goes_below_zero = |size: Size| {
        [size.range().start(), size.range().end()].iter().any(|&&end| formula.at(end, 0).is_some_and(i128::is_negative))
    };
    match kind {
        OperandKind::Number if is_bare => Signedness::Either,
        OperandKind::Sized(size) if is_bare && size.width == width => size.signedness,
        OperandKind::Sized(size) if size.signedness == Signedness::Signed && goes_below_zero(size) => {
            Signedness::Signed
        }
        _ if formula.uses_pc() => Signedness::Signed,
        _ => Signedness::Unsigned,
    }
}

/// Whether [`Formula::solve`] can undo a formula.
fn is_reversible(formula: &Formula) -> bool {
    let Formula::Binary(operation, sides) = formula else { return matches!(formula, Formula::Operand(_)) };
    match (operation, sides.each_ref().map(Formula::has_operand)) {
        (Arithmetic::Multiply, _) if sides.contains(&Formula::Constant(0)) => false,
        (Arithmetic::And, [true, false]) => matches!(sides[1], Formula::Constant(_)) && is_reversible(&sides[0]),
        (Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply | Arithmetic::Xor, [left, right]) => {
            left != right && is_reversible(&sides[usize::from(right)])
        }
        (Arithmetic::DivideExactly | Arithmetic::ShiftLeft | Arithmetic::Magnitude, [true, false]) => {
            is_reversible(&sides[0])
        }
        _ => false,
    }
}

impl Parser<'_> {
    /// A plain width takes the given signedness.
    pub fn size_of(&mut self, written: &Type, scope: &Scope, plain: Signedness, widest: Width) -> Result<Size> {
        Ok(match written {
            Type::Known(size) => *size,
            Type::Computed(signedness, width) => Size {
                signedness: signedness.unwrap_or(plain),
                width: self.number_of(width, scope, "a width", 0..=widest)?,
            },
        })
    }

    pub fn lay_out<'o>(
        &mut self,
        written: &Bits,
        operands: &'o PrimaryMap<OperandId, Operand>,
        scope: &Scope,
        is_relocation: bool,
    ) -> Result<Layout<'o>> {
        let mut layout = Layout {
            encoding: Encoding::default(),
            prefix: Prefix::None,
            spans: Vec::new(),
            operands,
            open: Vec::new(),
            is_relocation,
        };
        layout.start_word();
        self.place_all(written, scope, &mut layout)?;
        for &index in &layout.open {
            layout.encoding.fields[index].size.width = WIDEST - layout.encoding.placed_bits(index).leading_zeros();
        }
        Ok(layout)
    }

    fn place_all(&mut self, written: &Bits, scope: &Scope, layout: &mut Layout) -> Result<()> {
        let mut scope = scope.clone();
        for (name, size, term) in &written.named {
            let formula = self.formula(term, &scope, Use::Field)?;
            scope = scope.with(&name.text, Meaning::Field(self.field(formula, size, term, &scope, layout)?));
        }
        for (index, word) in written.words.iter().enumerate() {
            if index > 0 {
                layout.start_word();
            }
            for Written { term, size } in word {
                let size = size.as_ref().map(|size| (size, &scope));
                self.expand(term, &scope, &mut |parser, term, scope| parser.place(term, size, scope, layout))?;
            }
            if let (Some(first), Some(last), Some(span)) = (word.first(), word.last(), layout.spans.last_mut()) {
                *span = first.term.span.to(last.term.span);
            }
            if let Some((_, term)) = written.default.as_ref().filter(|(word, _)| *word == index) {
                let default = self.number_of(term, &scope, "a default", 0..=u128::MAX >> 1)?;
                layout.make_optional(default, term.span)?;
            }
        }
        Ok(())
    }

    fn field(
        &mut self,
        formula: Formula,
        size: &Type,
        term: &Term,
        scope: &Scope,
        layout: &mut Layout,
    ) -> Result<usize> {
        let mut used =
            layout.operands.keys().filter(|&operand| formula.any(&|part| *part == Formula::Operand(operand)));
        let (Some(operand), None) = (used.next(), used.next()) else {
            return error(term.span, "a formula among the bits must use exactly one operand");
        };
        if let Operand { name, table: Some(_), .. } = &layout.operands[operand] {
            return error(term.span, format!("the bits of `{name}` are its code in a table, so no formula applies"));
        }
        let width = self.size_of(size, scope, Signedness::Either, 64)?.width;
        let plain = match layout.is_relocation {
            true => Signedness::Either,
            false => plain_signedness(layout.operands[operand].kind, &formula, width),
        };
        match self.size_of(size, scope, plain, 64)? {
            Size { width: 0, .. } => error(term.span, "an operand needs at least one bit"),
            size => layout.field(Field { operand, formula, size }, term.span),
        }
    }

    fn place(&mut self, term: &Term, size: Option<(&Type, &Scope)>, scope: &Scope, layout: &mut Layout) -> Result<()> {
        let Some((size, outer)) = size else { return self.place_unsized(term, scope, layout) };
        let Size { signedness, width } = self.size_of(size, outer, Signedness::Either, WIDEST)?;
        if term.name() == Some("_") {
            return layout.push(Piece::Ignored { width }, term.span);
        }
        if let Some(Meaning::Operand(operand, OperandKind::Register(file))) = self.meaning(term, scope)? {
            let file = &self.cpu.files[file];
            let needed = file.members.last().map_or(0, |member| u32::BITS - member.number.leading_zeros());
            if width < needed {
                return error(term.span, format!("the numbers of `{}` need {}, not {width}", file.name, bits(needed)));
            }
            return layout.push(Piece::Register { operand, low: 0, width }, term.span);
        }
        let piece = match self.formula(term, scope, Use::Field)? {
            Formula::Constant(value) => {
                let fits = width >= WIDEST - 1
                    || value == 0
                    || width > 0 && Size { signedness, width }.range().contains(&value);
                if !fits {
                    return error(term.span, format!("{value} does not fit in {}", bits(width)));
                }
                Piece::Fixed { value: value as u128 & mask(width), width }
            }
            formula => Piece::Field { field: self.field(formula, size, term, outer, layout)?, low: 0, width },
        };
        layout.push(piece, term.span)
    }

    fn place_unsized(&mut self, term: &Term, scope: &Scope, layout: &mut Layout) -> Result<()> {
        let no_width = || error(term.span, "this needs a width: write it after a colon, as in `5:6` or `(i / 2):s12`");
        let piece = match &term.shape {
            &Shape::Number(value, Some(width @ ..=WIDEST)) => Piece::Fixed { value: value as u128, width },
            Shape::Name(name) if &**name == "_" => return no_width(),
            Shape::Name(name) | Shape::Call(name)
                if let Some(Meaning::Definition(definition)) = self.find(name, scope)
                    && let Body::Format(written) = &definition.body =>
            {
                let inner = bind(&definition, term, scope)?;
                return self.place_all(written, &inner, layout).map_err(|problem| in_call(problem, term));
            }
            Shape::Call(name) if self.find(name, scope).is_none() => {
                return Err(self.unknown("format", name, term.span, scope, &[]));
            }
            Shape::Name(name) => match self.look_up(name, term.span, scope)? {
                Meaning::Operand(operand, OperandKind::Form(form)) => self.part(operand, form, None, term.span)?,
                Meaning::Operand(_, OperandKind::Number) | Meaning::Constant(_) => return no_width(),
                meaning => self.whole(meaning, term.span, layout)?,
            },
            Shape::Part(part) => match self.meaning(&term.children[0], scope)? {
                Some(Meaning::Operand(operand, OperandKind::Form(form))) => {
                    self.part(operand, form, Some(part), term.span)?
                }
                Some(meaning @ Meaning::Operand(_, OperandKind::List(list))) => {
                    self.part_of_run(list, self.whole(meaning, term.span, layout)?, part)?
                }
                _ => return error(term.children[0].span, "only a form operand has parts"),
            },
            Shape::Index | Shape::Slice => self.slice(term, scope, layout)?,
            _ => return no_width(),
        };
        layout.push(piece, term.span)
    }

    /// All the bits of an operand or a named formula.
    fn whole(&self, meaning: Meaning, span: Span, layout: &mut Layout) -> Result<Piece> {
        let field = match meaning {
            Meaning::Operand(operand, OperandKind::Register(file)) => {
                return Ok(Piece::Register { operand, low: 0, width: self.cpu.files[file].bits });
            }
            Meaning::Operand(operand, kind @ (OperandKind::Sized(_) | OperandKind::Address | OperandKind::Number)) => {
                let size = match kind {
                    _ if let Some(table) = &layout.operands[operand].table => {
                        Size { signedness: Signedness::Unsigned, width: table.width() }
                    }
                    OperandKind::Sized(size) => size,
                    OperandKind::Address => {
                        Size { signedness: Signedness::Unsigned, width: self.cpu.code_memory().address }
                    }
                    _ => Size { signedness: Signedness::Unsigned, width: 64 },
                };
                let field = layout.field(Field { operand, formula: Formula::Operand(operand), size }, span)?;
                layout.open.extend((!matches!(kind, OperandKind::Sized(_))).then_some(field));
                field
            }
            Meaning::Operand(operand, OperandKind::List(list)) => {
                let size = Size { signedness: Signedness::Unsigned, width: list.width(&self.cpu) };
                layout.field(Field { operand, formula: Formula::Operand(operand), size }, span)?
            }
            Meaning::Field(field) => field,
            other => return error(span, format!("this is {}, so it has no bits to place", other.describe())),
        };
        Ok(Piece::Field { field, low: 0, width: layout.encoding.fields[field].size.width })
    }

    fn slice(&mut self, term: &Term, scope: &Scope, layout: &mut Layout) -> Result<Piece> {
        let sliced = &term.children[0];
        let meaning = self.meaning(sliced, scope)?;
        let is_operand = matches!(meaning, Some(Meaning::Operand(..) | Meaning::Field(_)));
        let whole = match ((!is_operand).then(|| self.formula(sliced, scope, Use::Constant)), meaning) {
            (Some(Ok(Formula::Constant(value))), _) => Piece::Fixed { value: value as u128, width: WIDEST },
            (_, Some(meaning)) => self.whole(meaning, sliced.span, layout)?,
            (_, None)
                if let Shape::Part(part) = &sliced.shape
                    && let Some(meaning @ Meaning::Operand(_, OperandKind::List(list))) =
                        self.meaning(&sliced.children[0], scope)? =>
            {
                self.part_of_run(list, self.whole(meaning, term.span, layout)?, part)?
            }
            (_, None) => {
                return error(sliced.span, "to place some bits of a formula, name it with `where NAME: s13 = …`");
            }
        };
        let (low, width) = self.bit_range(term, scope, whole.width())?;
        Ok(match whole {
            Piece::Register { operand, .. } => Piece::Register { operand, low, width },
            Piece::Field { field, low: start, .. } => Piece::Field { field, low: start + low, width },
            Piece::Fixed { value, .. } => Piece::Fixed { value: value >> low & mask(width), width },
            other => other,
        })
    }

    fn part(&self, operand: OperandId, form: FormId, name: Option<&Token>, span: Span) -> Result<Piece> {
        let form = &self.cpu.forms[form];
        let part = match name {
            None => (form.parts.len() == 1).then_some(0),
            Some(name) => form.parts.iter().position(|part| *part == *name.text),
        };
        part.map(|part| Piece::Part { operand, part }).ok_or_else(|| {
            let problem = match (name, &form.parts[..]) {
                (_, [only]) if only.is_empty() => format!("form `{}` has no named parts", form.name),
                (Some(name), parts) => {
                    format!("form `{}` has no part `{}`, only `{}`", form.name, name.text, parts.join("`, `"))
                }
                (None, parts) => {
                    format!("say which part of form `{}` goes here: `.{}`", form.name, parts.join("`, `."))
                }
            };
            match name.filter(|name| self.loop_variables.contains(&name.text)) {
                Some(name) => Diagnostic::error(span, problem)
                    .note(format!("for the part that the loop variable names, write `.{{{}}}`", name.text)),
                None => Diagnostic::error(span, problem),
            }
        })
    }

    /// The widths that each word can have.
    pub fn widths(&self, layout: &Layout) -> Result<Vec<Vec<Width>>> {
        let of_piece = |piece: &Piece| match *piece {
            Piece::Part { operand, part } if let OperandKind::Form(form) = layout.operands[operand].kind => {
                self.shapes[form].widths[part].clone()
            }
            _ => vec![piece.width()],
        };
        let of_word = |(word, &span): (&Vec<Piece>, &Span)| match &word[..] {
            [only] => Ok(of_piece(only)),
            _ if word.iter().any(|piece| of_piece(piece).len() > 1) => {
                error(span, "a part whose width differs between alternatives must be a word of its own, between commas")
            }
            _ => match word.iter().map(|piece| of_piece(piece)[0]).sum() {
                width @ ..=WIDEST => Ok(vec![width]),
                width => error(
                    span,
                    format!("this word has {width} bits; split it with commas into words of at most {WIDEST}"),
                ),
            },
        };
        layout.encoding.words.iter().zip(&layout.spans).map(of_word).collect()
    }

    /// Checks that an instruction's or relocation's words are whole units.
    pub fn check_units(&self, layout: &Layout, units: &[Width], span: Span) -> Result<()> {
        let widths = self.widths(layout)?;
        for (index, &width) in
            widths.iter().enumerate().flat_map(|(index, all)| all.iter().map(move |one| (index, one)))
        {
            if !units.iter().any(|&unit| width.is_multiple_of(unit)) {
                let (unit, place) = (units[0], if widths.len() == 1 { span } else { layout.spans[index] });
                let problem = format!("this has {}, which is not a whole number of {unit}-bit units", bits(width));
                let pieces: Vec<String> =
                    layout.encoding.words[index].iter().map(|piece| piece.width().to_string()).collect();
                let problem = Diagnostic::error(place, problem);
                return Err(if pieces.iter().any(|width| width == "0") {
                    problem
                } else {
                    problem.note(format!("the widths of its pieces are {}", pieces.join(" + ")))
                });
            }
        }
        if let Prefix::Optional(word, default) = layout.prefix
            && widths[word].iter().all(|&width| default > mask(width))
        {
            return error(layout.spans[word], format!("this word is too short ever to be its default, {default:#x}"));
        }
        let is_optional = |index| matches!(layout.prefix, Prefix::Optional(word, _) if word == index);
        if widths.iter().enumerate().all(|(index, word)| word.contains(&0) || is_optional(index)) {
            error(span, "this can have no bits at all")
        } else {
            Ok(())
        }
    }

    /// Checks that the decoder can recover every operand.
    pub fn check_operands(&self, layout: &Layout, spans: &[Span]) -> Result<()> {
        let pieces = || layout.encoding.words.iter().flatten();
        for ((id, operand), &span) in layout.operands.iter().zip(spans) {
            let name = &operand.name;
            let (needed, placed) = match operand.kind {
                OperandKind::Form(form) => {
                    let is_placed = |part| pieces().any(|piece| *piece == Piece::Part { operand: id, part });
                    let widths = &self.shapes[form].widths;
                    if let Some(part) = (0..widths.len()).find(|&part| widths[part] != [0] && !is_placed(part)) {
                        let part = format!("{name}.{}", self.cpu.forms[form].parts[part]);
                        return error(span, format!("`{}` is not among the bits", part.trim_end_matches('.')));
                    }
                    continue;
                }
                OperandKind::Register(file) => {
                    let numbers = self.cpu.files[file].members.iter().fold(0, |all, member| all | member.number);
                    let placed = pieces().fold(0, |all, piece| match *piece {
                        Piece::Register { operand, low, width } if operand == id => all | mask(width) << low,
                        _ => all,
                    });
                    (numbers.into(), placed)
                }
                OperandKind::List(list) if !list.is_run => {
                    let field = layout.encoding.fields.iter().position(|field| field.operand == id);
                    let members = self.cpu.files[list.file].members.iter();
                    let needed = members.fold(0, |all, member| all | 1 << member.number);
                    (needed, field.map_or(0, |index| layout.encoding.placed_bits(index)))
                }
                _ => match layout.encoding.fields.iter().enumerate().find(|(_, field)| field.operand == id) {
                    Some((_, field)) if !is_reversible(&field.formula) => {
                        let problem =
                            Diagnostic::error(span, format!("the formula for `{name}` cannot be undone to decode it"));
                        return Err(problem
                            .note("the operand must appear once, under `+ - * / << & ^ ~` only; use `/` for `>>`"));
                    }
                    Some((index, _)) if operand.kind == OperandKind::Number && layout.open.contains(&index) => continue,
                    Some((index, field)) => {
                        let placed = layout.encoding.placed_bits(index);
                        (mask(field.size.width) & !mask(placed.trailing_zeros() % WIDEST), placed)
                    }
                    None => (1, 0),
                },
            };
            match needed & !placed {
                0 => {}
                _ if placed == 0 => return error(span, format!("`{name}` is not among the bits")),
                missing => {
                    return error(span, format!("bit {} of `{name}` is not among the bits", missing.trailing_zeros()));
                }
            }
        }
        Ok(())
    }
}

impl Layout<'_> {
    fn start_word(&mut self) {
        self.encoding.words.push(Vec::new());
        self.spans.push(Span::NONE);
    }

    fn make_optional(&mut self, default: u128, span: Span) -> Result<()> {
        let word = self.encoding.words.len() - 1;
        if self.is_relocation || self.prefix != Prefix::None {
            return error(span, ONE_DEFAULT);
        } else if self.encoding.words[word].iter().any(|piece| matches!(piece, Piece::Field { .. })) {
            return error(span, "a word with a `default` can hold registers and constants, but no number operand");
        }
        self.prefix = Prefix::Optional(word, default);
        Ok(())
    }

    fn push(&mut self, piece: Piece, span: Span) -> Result<()> {
        let count = self.encoding.words.len();
        let word = &mut self.encoding.words[count - 1];
        if word.len() > WIDEST as usize || count > limit::OPERANDS {
            return error(span, format!("there may be at most {} words of {WIDEST} pieces", limit::OPERANDS));
        }
        word.extend((piece.width() > 0 || matches!(piece, Piece::Part { .. })).then_some(piece));
        Ok(())
    }

    /// The index of a field. Each operand has one.
    fn field(&mut self, field: Field, span: Span) -> Result<usize> {
        let fields = &mut self.encoding.fields;
        match fields.iter().position(|known| known.operand == field.operand) {
            Some(index) if fields[index] == field => Ok(index),
            Some(_) => {
                let problem = format!("`{}` is already encoded by another formula", self.operands[field.operand].name);
                Err(Diagnostic::error(span, problem).note("name one formula with `where`, and place slices of it"))
            }
            None => {
                fields.push(field);
                Ok(fields.len() - 1)
            }
        }
    }
}
