//! `for`. Each of its kinds becomes some steps before an endless loop, a test that leaves it, and some steps around the body.

use isacc_source::Span;

use super::control::Purpose;
use super::{Checked, Checker, nothing, sequence, size_literal, unless};
use crate::syntax::{Binding, Expression, Header, Loop, Pattern, Storage};
use crate::tree::{Binary, Form, LocalId, Node, Unary, node};
use crate::types::{Kind, Length, Type};

#[derive(Default)]
struct Plan {
    before: Vec<Node>,
    /// Whether to go round again; `None` if always.
    condition: Option<Node>,
    /// What the loop's pattern is bound to.
    item: Option<Node>,
    after: Option<Node>,
    over: Option<LocalId>,
}

impl<'a> Checker<'a> {
    pub(super) fn for_loop(&mut self, looping: &'a Loop<'a>, hint: Option<Type>, span: Span) -> Checked {
        let Loop { label, header, body, otherwise } = looping;
        // `else` sees none of the loop's names, and its `break` is for a loop further out.
        let otherwise = otherwise.as_ref().map_or(Ok(nothing(span)), |otherwise| self.expression(otherwise, hint))?;
        let plan = match header {
            Header::Counted { bindings, condition, .. } => self.counted(bindings, condition)?,
            Header::Each { binding, by_address } => self.each(binding, *by_address)?,
            Header::Iterate(binding) => self.iterate(binding)?,
        };
        let next = self.new_label();
        let whole = self.framed(Purpose::Loop { next, over: plan.over }, *label, hint, span, |checker| {
            let frame = checker.context.frames.len() - 1;
            let mut steps =
                Vec::from_iter(plan.condition.map(|condition| unless(condition, checker.exit(frame, otherwise, span))));
            let mut after = plan.after;
            match (header, plan.item) {
                (Header::Each { binding, .. } | Header::Iterate(binding), Some(item)) => {
                    steps.extend(checker.bind(Storage::Automatic, &binding.pattern, item)?);
                }
                (Header::Counted { afterthought: Some(afterthought), .. }, _) => {
                    after = Some(checker.afterthought(afterthought)?)
                }
                _ => {}
            }
            let body = sequence([checker.action(body)?], nothing(span), span);
            steps.push(node(Form::Block(next, body), Type::VOID, span));
            steps.extend(after);
            Ok(node(Form::Forever(sequence(steps, nothing(span), span)), Type::NEVER, span))
        })?;
        Ok(sequence(plan.before, whole, span))
    }

    /// It has a block of its own for `continue` to leave, which goes on to the next round.
    fn afterthought(&mut self, afterthought: &'a Expression<'a>) -> Checked {
        let (own, frame) = (self.new_label(), self.context.frames.len() - 1);
        let purpose =
            std::mem::replace(&mut self.context.frames[frame].purpose, Purpose::Loop { next: own, over: None });
        let action = self.action(afterthought);
        self.context.frames[frame].purpose = purpose;
        let span = afterthought.span;
        Ok(node(Form::Block(own, sequence([action?], nothing(span), span)), Type::VOID, span))
    }

    fn counted(&mut self, bindings: &'a [Binding<'a>], condition: &'a Expression<'a>) -> Checked<Plan> {
        let before = bindings.iter().map(|binding| self.binding(Storage::Automatic, binding));
        let before = before.collect::<Checked<Vec<_>>>()?.concat();
        let condition =
            Some(self.converted(condition, Type::BOOL)?).filter(|condition| condition.as_integer() != Some(1));
        Ok(Plan { before, condition, ..Plan::default() })
    }

    fn each(&mut self, binding: &'a Binding<'a>, by_address: bool) -> Checked<Plan> {
        let (declared, span) = (self.declared_type(binding)?, binding.value.span);
        let wanted = declared
            .and_then(|of| if by_address { self.types().pointee(of).map(|(target, _)| target) } else { Some(of) });
        let hint = wanted.map(|element| self.tree.types.intern(Kind::Slice(element)));
        let (object, element) = self.sequence_object(&binding.value, hint)?;
        if self.types().length(object.of) == Some(Length::Unbounded) {
            return self.fail(span, "this array has no end to loop up to");
        } else if let (Pattern::Tuple(_, span), true) = (&binding.pattern, by_address) {
            return self.fail(*span, "`&..` gives a pointer, which cannot be unpacked");
        }
        let over = if let Form::Local(local) = object.form { Some(local) } else { None };
        let [slice, unbounded] =
            [Kind::Slice(element), Kind::Array(element, Length::Unbounded)].map(|kind| self.tree.types.intern(kind));
        let whole = self.coerce(object, slice);
        let ((bind_slice, slice), (bind_index, index)) =
            (self.hidden_variable(whole, span), self.hidden_variable(size_literal(0, span), span));
        // The test of the loop makes a bounds check needless.
        let data = node(Form::Part(slice.clone(), 0), self.tree.types.pointer_to(unbounded), span);
        let mut item =
            node(Form::Element(node(Form::Dereference(data), unbounded, span), index.clone()), element, span);
        if by_address {
            let pointer = self.valid_type(Kind::Pointer { target: element, nullable: false }, span)?;
            item = node(Form::Address(item), pointer, span);
        }
        let with_index = |operator, right, of| node(Form::Binary(operator, index.clone(), right), of, span);
        let advance = Form::Assign(index.clone(), with_index(Binary::Add, size_literal(1, span), Type::SIZE));
        Ok(Plan {
            before: vec![bind_slice, bind_index],
            condition: Some(with_index(Binary::Less, node(Form::Length(slice), Type::SIZE, span), Type::BOOL)),
            item: Some(self.convert(item.clone(), declared.unwrap_or(item.of))?),
            after: Some(node(advance, Type::VOID, span)),
            over,
        })
    }

    fn iterate(&mut self, binding: &'a Binding<'a>) -> Checked<Plan> {
        let (declared, span) = (self.declared_type(binding)?, binding.value.span);
        let value = self.settled(&binding.value, None)?;
        let members = self.types().members(value.of).into_iter().flat_map(|members| members.iter());
        let (ends, items): (Vec<Type>, Vec<Type>) =
            members.partition(|&&member| self.types().bare(member) == Type::DONE);
        if ends.len() != 1 {
            return self.refuse(span, "`=>` takes a tagged union with exactly one `done`", value.of);
        }
        let (refer, value) = self.refer(value);
        let is_done = node(Form::Holds(value.clone(), ends), Type::BOOL, span);
        let item = self.restrict(&value, &items);
        Ok(Plan {
            condition: Some(sequence(refer, node(Form::Unary(Unary::Not, is_done), Type::BOOL, span), span)),
            item: Some(self.convert(item.clone(), declared.unwrap_or(item.of))?),
            ..Plan::default()
        })
    }
}
