//! Writes a region as a Cranelift function: its traces, the edges between them, and its ways in and out.
//!
//! A write to a guest register goes to its slot at once, so leaving costs nothing however often it may happen.
//! Reads are remembered until the trace ends. Temporaries reach their slots only where Rust code needs them.

use std::collections::BTreeMap;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AbiParam, Block, Function, InstBuilder, JumpTableData, MemFlagsData, SigRef, Value};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::{ARRIVED, Frame, LEFT, OVERDRAWN, STOPPED, WAYS, pack};
use crate::Counts;
use crate::memory::Shape;
use crate::micro::{Code, Edge, Kind, Micro, Span};
use crate::slots::{Slot, Slots};

pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();

pub struct Plan<'a> {
    pub code: &'a Code,
    pub slots: &'a Slots,
    pub shape: Shape,
    pub traces: &'a [Span],
    pub strays: &'a FxHashSet<u32>,
    /// The address of the function that runs one micro-operation.
    pub assist: u64,
}

#[derive(Clone, Copy)]
struct Held {
    value: Value,
    is_in_slot: bool,
}

pub struct Emitter<'a> {
    pub plan: &'a Plan<'a>,
    pub builder: FunctionBuilder<'a>,
    pub frame: Value,
    pub bytes: Value,
    values: Value,
    budget: Variable,
    /// By the index of each trace's first micro-operation.
    heads: FxHashMap<u32, Block>,
    /// Finds the trace of its parameter, an address.
    dispatch: Block,
    /// Returns its parameter.
    exit: Block,
    assist: SigRef,
    held: BTreeMap<Slot, Held>,
    /// The last micro-operation of the trace that reads each slot.
    last_reads: FxHashMap<Slot, usize>,
}

pub fn emit(plan: &Plan, function: &mut Function, host: TargetFrontendConfig) {
    let mut signature = function.signature.clone();
    signature.params.push(AbiParam::new(I64));
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(function, &mut context);
    let [entry, dispatch, exit] = [(); 3].map(|()| builder.create_block());
    let [frame, ..] = [entry, dispatch, exit].map(|block| builder.append_block_param(block, I64));
    builder.switch_to_block(entry);
    let fields =
        [offset_of!(Frame, values), offset_of!(Frame, bytes), offset_of!(Frame, budget), offset_of!(Frame, address)];
    let [values, bytes, allowed, address] = fields.map(|field| builder.ins().load(I64, TRUSTED, frame, field as i32));
    let budget = builder.declare_var(I64);
    builder.def_var(budget, allowed);
    builder.ins().jump(dispatch, &[address.into()]);
    let heads = plan.traces.iter().map(|trace| (trace.start, builder.create_block())).collect();
    let (assist, (held, last_reads)) = (builder.import_signature(signature), Default::default());
    let mut emitter =
        Emitter { plan, builder, frame, bytes, values, budget, heads, dispatch, exit, assist, held, last_reads };
    emitter.write_dispatch();
    plan.traces.iter().for_each(|trace| emitter.write_trace(trace));
    emitter.write_exit();
    emitter.builder.seal_all_blocks();
    emitter.builder.finalize(host);
}

impl Emitter<'_> {
    pub fn constant(&mut self, number: u64) -> Value {
        self.builder.ins().iconst(I64, number as i64)
    }

    pub fn read(&mut self, slot: Slot) -> Value {
        if let Some(number) = self.plan.slots.as_constant(slot) {
            return self.constant(number);
        }
        let load =
            || Held { value: self.builder.ins().load(I64, TRUSTED, self.values, offset(slot)), is_in_slot: true };
        self.held.entry(slot).or_insert_with(load).value
    }

    pub fn write(&mut self, slot: Slot, value: Value) {
        self.held.insert(slot, Held { value, is_in_slot: false });
        if !self.plan.slots.temporaries().contains(&slot) {
            self.put_in_slot(slot);
        }
    }

    fn put_in_slot(&mut self, slot: Slot) {
        if let Some(held) = self.held.get_mut(&slot).filter(|held| !held.is_in_slot) {
            self.builder.ins().store(TRUSTED, held.value, self.values, offset(slot));
            held.is_in_slot = true;
        }
    }

    fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// Goes on in a new block unless the condition holds; `aside` writes what happens if it does.
    fn unless(&mut self, condition: Value, block: Block, aside: impl FnOnce(&mut Self)) {
        let next = self.builder.create_block();
        self.builder.ins().brif(condition, block, &[], next, &[]);
        [block, next].into_iter().for_each(|block| self.builder.seal_block(block));
        self.builder.switch_to_block(block);
        aside(self);
        self.builder.switch_to_block(next);
    }

    fn leave(&mut self, way: u64, index: usize) {
        let result = self.constant(way + WAYS * index as u64);
        self.builder.ins().jump(self.exit, &[result.into()]);
    }

    fn arrive(&mut self, address: Value) {
        self.builder.ins().store(TRUSTED, address, self.frame, offset_of!(Frame, address) as i32);
        self.leave(ARRIVED, 0);
    }

    /// Hands the trace to the interpreter, which needs the temporaries that are yet to be read.
    fn stop(&mut self, index: usize) {
        for (slot, held) in &self.held {
            if !held.is_in_slot && self.last_reads.get(slot).is_some_and(|&last| last >= index) {
                self.builder.ins().store(TRUSTED, held.value, self.values, offset(*slot));
            }
        }
        self.leave(STOPPED, index);
    }

    pub fn stop_if(&mut self, condition: Value, index: usize) {
        let block = self.cold_block();
        self.unless(condition, block, |emitter| emitter.stop(index));
    }

    pub fn charge(&mut self, packed: Value) {
        let before = self.builder.use_var(self.budget);
        let after = self.builder.ins().isub(before, packed);
        self.builder.def_var(self.budget, after);
    }

    fn charge_edge(&mut self, edge: Edge) {
        let packed = self.constant(pack(Counts { instructions: edge.instructions.into(), cycles: edge.cycles.into() }));
        self.charge(packed);
    }

    fn write_exit(&mut self) {
        self.builder.switch_to_block(self.exit);
        let (result, budget) = (self.builder.block_params(self.exit)[0], self.builder.use_var(self.budget));
        self.builder.ins().store(TRUSTED, budget, self.frame, offset_of!(Frame, budget) as i32);
        self.builder.ins().return_(&[result]);
    }

    /// A hash table in code: a jump by some bits of the address, then comparisons.
    fn write_dispatch(&mut self) {
        self.builder.switch_to_block(self.dispatch);
        let (address, traces) = (self.builder.block_params(self.dispatch)[0], self.plan.traces);
        let size = (2 * traces.len()).next_power_of_two();
        let shift = traces.iter().map(|trace| trace.address.trailing_zeros()).min().unwrap_or(0).min(8);
        let mut buckets = vec![Vec::new(); size];
        traces.iter().for_each(|trace| buckets[(trace.address >> shift) as usize % size].push(trace));
        let missing = self.cold_block();
        let blocks = Vec::from_iter(
            buckets.iter().map(|bucket| if bucket.is_empty() { missing } else { self.builder.create_block() }),
        );
        let calls = Vec::from_iter(blocks.iter().map(|&block| self.builder.func.dfg.block_call(block, &[])));
        let table = JumpTableData::new(self.builder.func.dfg.block_call(missing, &[]), &calls);
        let table = self.builder.create_jump_table(table);
        let shifted = self.builder.ins().ushr_imm_u(address, i64::from(shift));
        let bucket = self.builder.ins().band_imm_u(shifted, size as i64 - 1);
        let bucket = self.builder.ins().ireduce(I32, bucket);
        self.builder.ins().br_table(bucket, table);
        for (bucket, mut block) in buckets.iter().zip(blocks) {
            for (position, trace) in bucket.iter().enumerate() {
                self.builder.switch_to_block(block);
                block = if position + 1 == bucket.len() { missing } else { self.builder.create_block() };
                let is_found = self.builder.ins().icmp_imm_s(IntCC::Equal, address, trace.address as i64);
                self.builder.ins().brif(is_found, self.heads[&trace.start], &[], block, &[]);
            }
        }
        self.builder.switch_to_block(missing);
        self.arrive(address);
    }

    fn write_trace(&mut self, trace: &Span) {
        let micros = &self.plan.code.micros;
        self.held.clear();
        self.last_reads = trace.micros().flat_map(|index| micros[index].reads().map(|slot| (slot, index))).collect();
        self.builder.switch_to_block(self.heads[&trace.start]);
        let (budget, spent) = (self.builder.use_var(self.budget), self.cold_block());
        let is_spent = self.builder.ins().band_imm_u(budget, OVERDRAWN as i64);
        self.unless(is_spent, spent, |emitter| {
            let address = emitter.constant(trace.address);
            emitter.arrive(address);
        });
        let mut indices = trace.micros();
        while let Some(index) = indices.next() {
            if micros[index].kind == Kind::SkipUnless {
                self.write_guarded(index);
                indices.next();
            } else if !self.write_micro(index) {
                return;
            }
        }
    }

    /// Writes a `SkipUnless` and what it guards.
    fn write_guarded(&mut self, index: usize) {
        let [guard, micro] = [index, index + 1].map(|index| self.plan.code.micros[index]);
        let (condition, before) = (self.read(guard.left), self.held.clone());
        let [guarded, next] = [(); 2].map(|()| self.builder.create_block());
        self.builder.ins().brif(condition, guarded, &[], next, &[]);
        self.builder.switch_to_block(guarded);
        let changed = self.plan.code.writes(&micro);
        if self.write_micro(index + 1) {
            changed.iter().flatten().for_each(|&slot| self.put_in_slot(slot));
            self.builder.ins().jump(next, &[]);
        }
        self.builder.switch_to_block(next);
        self.held = before;
        self.held.retain(|slot, _| !changed.contains(&Some(*slot)));
    }

    /// Whether the next micro-operation can be reached.
    fn write_micro(&mut self, index: usize) -> bool {
        let micro = self.plan.code.micros[index];
        match micro.kind {
            Kind::Jump => self.follow(index),
            Kind::JumpIndirect => {
                let address = self.read(micro.left);
                self.charge_edge(Edge::of(micro.detail));
                self.builder.ins().jump(self.dispatch, &[address.into()]);
            }
            _ if let Some(condition) = self.condition(&micro) => {
                let is_linked = self.heads.contains_key(&Edge::of(micro.detail).link);
                let block = if is_linked { self.builder.create_block() } else { self.cold_block() };
                self.unless(condition, block, |emitter| emitter.follow(index));
            }
            _ if self.compute(&micro) || self.access(&micro, index) => {}
            _ => self.call_assist(&micro, index),
        }
        !matches!(micro.kind, Kind::Jump | Kind::JumpIndirect)
    }

    fn follow(&mut self, index: usize) {
        let edge = Edge::of(self.plan.code.micros[index].detail);
        if edge.link == Edge::RETREAT.link {
            return self.stop(index);
        }
        self.charge_edge(edge);
        match self.heads.get(&edge.link) {
            Some(&head) => drop(self.builder.ins().jump(head, &[])),
            None => self.leave(LEFT, index),
        }
    }

    fn call_assist(&mut self, micro: &Micro, index: usize) {
        micro.reads().into_iter().for_each(|slot| self.put_in_slot(slot));
        let [callee, number] = [self.plan.assist, index as u64].map(|number| self.constant(number));
        let call = self.builder.ins().call_indirect(self.assist, callee, &[self.frame, number]);
        // What is in a slot is cheaper to read again than to keep across the call.
        self.held.retain(|_, held| !held.is_in_slot);
        if !matches!(micro.kind, Kind::Call | Kind::Float) {
            let is_done = self.builder.inst_results(call)[0];
            let has_failed = self.builder.ins().icmp_imm_u(IntCC::Equal, is_done, 0);
            self.stop_if(has_failed, index);
        }
    }
}

fn offset(slot: Slot) -> i32 {
    i32::from(slot) * size_of::<u64>() as i32
}
