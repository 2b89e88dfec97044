//! Inlines calls to functions that are already optimized, so their sizes are real.
//!
//! The bodies inlined into one caller never run at the same time, so they share their slots.

use cranelift_entity::SecondaryMap;
use isacc_ir::debug::Inlined;
use isacc_ir::{
    Access, Block, BlockData, Function, Inlining, Level, Linkage, Module, Operation, Parameter, Signature, Slot,
    SlotId, SymbolId, TemplatePiece, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

use super::references::CallGraph;
use crate::analysis::node::Inspect;
use crate::context::Context;
use crate::edit::builder::{Build, Builder, Replacements};
use crate::edit::copy::{copy_body, mark_inlined};
use crate::edit::edges::{add_phi, rename_predecessors};

/// The sizes up to which a function with several callers is inlined for speed.
const SMALL: usize = 16;
const SMALL_IN_LOOP: usize = 60;
const SMALL_IF_WANTED: usize = 60;
const BONUS_PER_CONSTANT: usize = 8;
/// A caller may grow by this much, or double, for speed; and to this size for any reason but `always_inline`.
const GROWTH: usize = 500;
const LARGEST_CALLER: usize = 4000;
/// Where even `always_inline` stops, so that a tower of such functions cannot fill the memory.
const LARGEST_FORCED: usize = 200_000;
/// Each level of nesting optimizes the same code once more, so this bounds the time.
const DEEPEST_NESTING: u32 = 12;
/// The largest frame, in words, that moves into a caller; and into one that is recursive.
const LARGEST_FRAME: u64 = 64;
const LARGEST_RECURSIVE_FRAME: u64 = 8;

/// What the inliner needs to know of a finished function.
#[derive(Clone, Copy)]
pub struct Profile {
    size: usize,
    frame: u64,
    allocates: bool,
    /// How many bodies lie inside one another in it.
    nesting: u32,
}

impl Profile {
    /// `None` for a function that cannot be inlined.
    pub fn of(module: &Module, id: SymbolId, nesting: u32) -> Option<Profile> {
        let function = module.symbols[id].function()?;
        let attributes = &function.attributes;
        let is_tied_to_its_frame = attributes.naked || attributes.interrupt || function.signature.named.is_some();
        let is_refused = attributes.inlining == Inlining::Never || module.symbols[id].linkage == Linkage::Weak;
        let calls_itself = function.values.keys().any(|value| function.callee(value) == Some(id));
        let cannot_move = !function.labels.is_empty() || function.holds(is_unique);
        (!is_tied_to_its_frame && !is_refused && !calls_itself && !cannot_move).then(|| Profile {
            nesting,
            size: size(function),
            frame: function.slots.values().fold(0, |sum, slot| sum.saturating_add(slot.size)),
            allocates: function
                .holds(|operation| matches!(operation, Operation::Allocate(_) | Operation::SetStackPointer)),
        })
    }
}

/// Whether an instruction must stay in its own function: assembly that defines a named label does.
fn is_unique(operation: &Operation) -> bool {
    let names_label = |piece: &TemplatePiece| {
        let TemplatePiece::Text(text) = piece else { return false };
        let labels = text.split(['\n', ';']).filter_map(|line| Some(line.split_once(':')?.0.trim()));
        labels.filter(|label| !label.contains(' ')).any(|label| label.contains(|c: char| !c.is_ascii_digit()))
    };
    match operation {
        Operation::Assembly(assembly) => assembly.template.iter().any(names_label),
        other => *other == Operation::SetJump,
    }
}

fn size(function: &Function) -> usize {
    function.blocks.keys().map(|block| function.block_size(block)).sum()
}

/// Which calls to inline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Appetite {
    /// Only those that are marked `always_inline`.
    Forced,
    /// Also those that make the program smaller.
    Shrinking,
    /// Also those that make it faster.
    Growing,
}

impl Appetite {
    pub fn at(level: Level) -> Appetite {
        match level {
            Level::None => Appetite::Forced,
            Level::Speed => Appetite::Growing,
            _ => Appetite::Shrinking,
        }
    }
}

pub struct Inliner<'a> {
    pub graph: &'a CallGraph,
    pub profiles: &'a SecondaryMap<SymbolId, Option<Profile>>,
    pub appetite: Appetite,
}

impl Inliner<'_> {
    /// Returns how deeply bodies are now nested, which is zero if nothing was inlined.
    pub fn run(&self, function: &mut Function, context: &Context) -> u32 {
        let chosen = self.choose(function, context);
        let Some(nesting) = chosen.values().map(|(_, profile)| profile.nesting + 1).max() else { return 0 };
        let mut splice = Splice {
            function,
            context,
            pool: Vec::new(),
            results: FxHashMap::default(),
            replacements: Replacements::default(),
        };
        let mut ends: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
        for block in splice.function.blocks.keys() {
            let old = std::mem::take(&mut splice.function.blocks[block]);
            let mut current = block;
            for value in old.instructions {
                match chosen.get(&value) {
                    Some(&callee) => current = splice.inline(current, value, callee),
                    None => splice.keep(current, value),
                }
            }
            let end = &mut splice.function.blocks[current];
            (end.terminator, end.span) = (old.terminator, old.span);
            ends[block] = Some(current);
        }
        splice.replacements.apply(function);
        rename_predecessors(function, |from| ends[from].unwrap_or(from));
        nesting
    }

    fn choose<'m>(&self, function: &Function, context: &Context<'m>) -> FxHashMap<Value, (&'m Function, Profile)> {
        let flow = context.flow(function);
        let is_ready =
            |callee: SymbolId| self.graph.functions[callee].height < self.graph.functions[context.symbol].height;
        let candidate = |(block, call): (Block, Value)| {
            let callee = function.callee(call).filter(|&callee| is_ready(callee))?;
            let (body, profile) = (context.module.symbols[callee].function()?, self.profiles[callee]?);
            let is_sound = matches!(function.operation(call), Operation::Call(made) if made.signature.agrees_with(&body.signature));
            is_sound.then(|| Site { call, callee, body, profile, block, depth: flow.loops().depth(block) })
        };
        let mut sites: Vec<Site> = flow.instructions(function).filter_map(candidate).collect();
        sites.sort_by_key(|site| (std::cmp::Reverse(site.depth), site.profile.size));
        let mut total = if sites.is_empty() { 0 } else { size(function) };
        let limit_for_speed = (total + total.max(GROWTH)).min(LARGEST_CALLER);
        let keeps_its_calls = function.attributes.naked || function.holds(|operation| *operation == Operation::SetJump);
        sites.retain(|site| {
            let limit = match self.needs(function, context, site) {
                Some(Appetite::Forced) => LARGEST_FORCED,
                _ if self.appetite == Appetite::Forced || keeps_its_calls => return false,
                Some(Appetite::Shrinking) if site.profile.size <= site.overhead(function) => usize::MAX,
                Some(Appetite::Shrinking) => LARGEST_CALLER,
                Some(Appetite::Growing) if self.appetite == Appetite::Growing => limit_for_speed,
                _ => return false,
            };
            let grown = total + site.profile.size.saturating_sub(site.overhead(function));
            total = if grown <= limit { grown } else { total };
            grown <= limit
        });
        sites.into_iter().map(|site| (site.call, (site.body, site.profile))).collect()
    }

    /// The least appetite at which a call is inlined.
    fn needs(&self, function: &Function, context: &Context, site: &Site) -> Option<Appetite> {
        let (attributes, Profile { size, frame, allocates, nesting }) = (&site.body.attributes, site.profile);
        if attributes.inlining == Inlining::Always {
            return Some(Appetite::Forced);
        }
        let words =
            if self.graph.functions[context.symbol].recursive { LARGEST_RECURSIVE_FRAME } else { LARGEST_FRAME };
        let symbols = &context.module.symbols;
        let leaves_section =
            symbols[site.callee].section.is_some() && symbols[site.callee].section != symbols[context.symbol].section;
        if allocates
            || leaves_section
            || nesting >= DEEPEST_NESTING && size > SMALL
            || frame > words * context.layout.size_of(Type::Int(context.layout.word))
        {
            return None;
        }
        let overhead = site.overhead(function);
        let calls = self.graph.functions[site.callee].calls as usize;
        let vanishes = self.graph.sees_every_call(context.module, site.callee) && !attributes.cold;
        if size <= overhead || vanishes && (size - overhead) * calls <= size + 1 {
            return Some(Appetite::Shrinking);
        }
        let is_cold = attributes.cold
            || function.attributes.cold
            || function.blocks[site.block].terminator == Terminator::Unreachable;
        let constants = function.operands(site.call)[1..].iter().filter(|&&argument| {
            matches!(function.operation(argument), Operation::Constant(_) | Operation::Symbol(_) | Operation::Slot(_))
        });
        let limit = match attributes.inlining {
            Inlining::Wanted => SMALL_IF_WANTED,
            _ if site.depth > 0 => SMALL_IN_LOOP,
            _ => SMALL,
        };
        (!is_cold && size <= limit + overhead + BONUS_PER_CONSTANT * constants.count().min(3))
            .then_some(Appetite::Growing)
    }
}

struct Site<'m> {
    call: Value,
    callee: SymbolId,
    body: &'m Function,
    profile: Profile,
    block: Block,
    depth: u32,
}

impl Site<'_> {
    /// The size of the call itself.
    fn overhead(&self, function: &Function) -> usize {
        function.operands(self.call).len() + 1
    }
}

struct Splice<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    /// The slots of the bodies inlined so far.
    pool: Vec<SlotId>,
    results: FxHashMap<Value, Vec<Value>>,
    replacements: Replacements,
}

impl Splice<'_> {
    fn keep(&mut self, block: Block, value: Value) {
        if let Operation::Result(index) = *self.function.operation(value)
            && let Some(results) = self.results.get(&self.function.operands(value)[0])
        {
            self.replacements.insert(value, results[index as usize]);
        } else {
            self.function.blocks[block].instructions.push(value);
        }
    }

    /// Puts a body after `block`, and returns the block in which the caller goes on.
    fn inline(&mut self, block: Block, call: Value, (body, profile): (&Function, Profile)) -> Block {
        let (span, pointer) = (self.function.values[call].span, self.context.layout.pointer_type());
        self.function.blocks[block].span = span;
        let arguments = self.pass_arguments(block, call, &body.signature);
        let stack = profile.allocates.then(|| self.function.append(block, Operation::StackPointer, &[], pointer, span));
        let entry = self.function.add_block();
        self.function.blocks[block].terminator = Terminator::Jump(entry);
        let mut free = self.pool.clone();
        let place = |function: &mut Function, slot| share_slot(function, &mut self.pool, &mut free, &body.slots[slot]);
        let copied = copy_body(body, self.function, entry, |_, index, _| arguments[index as usize], place);
        if let Operation::Symbol(callee) = *self.function.operation(self.function.operands(call)[0]) {
            let symbol = &self.context.module.symbols[callee];
            let name = symbol.debug.as_ref().map_or(&symbol.name, |entity| &entity.name).as_str().into();
            mark_inlined(body, self.function, &copied.blocks, Inlined { name, definition: symbol.span, call: span });
        }
        let after = self.function.blocks.push(BlockData { span, ..BlockData::default() });
        let mut returns = Vec::new();
        for block in copied.blocks {
            if let Terminator::Return(values) = &self.function.blocks[block].terminator {
                returns.push((block, values.clone()));
                self.function.blocks[block].terminator = Terminator::Jump(after);
            }
        }
        let merge = |(index, &(result, _)): (usize, &(Type, _))| {
            let entries: Vec<_> = returns.iter().map(|(from, values)| (*from, values[index])).collect();
            add_phi(self.function, after, result, &entries)
        };
        let results: Vec<Value> = body.signature.results.iter().enumerate().map(merge).collect();
        if let [only] = results[..] {
            self.replacements.insert(call, only);
        }
        self.results.insert(call, results);
        if let Some(stack) = stack {
            self.function.append(after, Operation::SetStackPointer, &[stack], Type::Void, span);
        }
        after
    }

    /// The callee gets its own copy of each aggregate.
    fn pass_arguments(&mut self, block: Block, call: Value, signature: &Signature) -> Vec<Value> {
        let layout = self.context.layout;
        let mut arguments = self.function.operands(call)[1..].to_vec();
        for (argument, parameter) in arguments.iter_mut().zip(&signature.parameters) {
            let Parameter::Aggregate(shape) = parameter else { continue };
            let slot = self.function.slots.push(Slot { size: shape.size, alignment: shape.alignment, home_of: None });
            let copy = self.function.floating(Operation::Slot(slot), layout.pointer_type());
            Builder::append(self.function, block, |builder| {
                let size = builder.constant(layout.pointer, shape.size.into());
                builder.emit(Operation::Copy(Access::aligned(shape.alignment)), &[copy, *argument, size], Type::Void);
            });
            *argument = copy;
        }
        arguments
    }
}

/// Takes the free slot that is nearest in size, enlarging it if need be.
fn share_slot(function: &mut Function, pool: &mut Vec<SlotId>, free: &mut Vec<SlotId>, wanted: &Slot) -> SlotId {
    let Some(index) = (0..free.len()).min_by_key(|&index| function.slots[free[index]].size.abs_diff(wanted.size))
    else {
        return *pool.push_mut(function.slots.push(wanted.clone()));
    };
    let id = free.swap_remove(index);
    let slot = &mut function.slots[id];
    (slot.size, slot.alignment) = (slot.size.max(wanted.size), slot.alignment.max(wanted.alignment));
    id
}
