//! A region's machine code: its memory, and the calls into it and back. All the emulator's `unsafe` is here.
#![allow(unsafe_code)]

use cranelift_codegen::ir::{AbiParam, types};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use rustc_hash::FxHashSet;

use super::emit::{Plan, emit};
use super::frame::{ARRIVED, Frame, LEFT, WAYS, pack};
use crate::Counts;
use crate::interpret::perform;
use crate::memory::{Memories, Shape};
use crate::micro::{Code, Span};
use crate::slots::{SLOT_COUNT, Slots};

pub enum Outcome {
    /// At an address that has no trace here, or with the budget spent.
    Arrived(u64),
    /// By an edge to another trace.
    Left(usize),
    /// Before a micro-operation that the interpreter must run.
    Stopped(u32),
}

/// Leaves each half of a packed budget room to fall below zero.
const MOST_BUDGET: u64 = 1 << 30;

type Entry = unsafe extern "C" fn(*mut Frame) -> u64;

pub struct Region {
    /// `None` only while it is dropped.
    module: Option<JITModule>,
    entry: Entry,
    shape: Shape,
}

impl Region {
    /// `None` if Cranelift does not know the host, or the system gives no executable memory.
    pub fn compile(
        code: &Code,
        slots: &Slots,
        memories: &mut Memories,
        traces: &[Span],
        strays: &FxHashSet<u32>,
    ) -> Option<Region> {
        let mut flags = settings::builder();
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
        let host = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        let mut module = JITModule::new(JITBuilder::with_isa(host, default_libcall_names()));
        let mut context = module.make_context();
        context.func.signature.params.push(AbiParam::new(types::I64));
        context.func.signature.returns.push(AbiParam::new(types::I64));
        let shape = memories.split_main().0.shape();
        let plan = Plan { code, slots, shape, traces, strays, assist: assist as *const () as u64 };
        emit(&plan, &mut context.func, module.target_config());
        let function = module.declare_anonymous_function(&context.func.signature).ok()?;
        let defined = module.define_function(function, &mut context);
        debug_assert!(defined.is_ok(), "{defined:?}");
        defined.ok()?;
        module.finalize_definitions().ok()?;
        // SAFETY: the function was given this signature above, in the host's calling convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(function)) };
        Some(Region { module: Some(module), entry, shape })
    }

    /// `code` must be what it was compiled from, or that with more traces.
    pub fn run(
        &self,
        code: &Code,
        slots: &mut Slots,
        memories: &mut Memories,
        address: u64,
        budget: Counts,
    ) -> (Outcome, Counts) {
        let main = memories.split_main().0;
        assert!(main.shape() == self.shape, "the main bank never changes its size");
        let [instructions, cycles] = [budget.instructions, budget.cycles].map(|count| count.min(MOST_BUDGET));
        let (bytes, marks, last_mark) = main.parts();
        let (values, budget) = (slots.values.as_mut_ptr(), pack(Counts { instructions, cycles }));
        let mut frame = Frame { values, bytes, marks, last_mark, budget, address, code, memories };
        // SAFETY: the code reaches slots by 16-bit indices, bytes within the shape that was just checked, and marks
        // no further than `parts` allows. Nothing moves or frees any of them until it returns.
        let result = unsafe { (self.entry)(&raw mut frame) };
        let cycles_left = i64::from(frame.budget as i32);
        let instructions_left = (frame.budget as i64 - cycles_left) >> 32;
        let taken = Counts {
            instructions: (instructions as i64 - instructions_left) as u64,
            cycles: (cycles as i64 - cycles_left) as u64,
        };
        let outcome = match result % WAYS {
            ARRIVED => Outcome::Arrived(frame.address),
            LEFT => Outcome::Left((result / WAYS) as usize),
            _ => Outcome::Stopped((result / WAYS) as u32),
        };
        (outcome, taken)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: `entry` is the only way into the code, and it ends here.
            unsafe { module.free_memory() }
        }
    }
}

/// Runs, for machine code, a micro-operation whose operands are in their slots. Gives 1 if that was possible.
extern "C" fn assist(frame: &mut Frame, index: usize) -> u64 {
    // SAFETY: `values` points to all the slots, and the code that shares them waits for this call.
    let values = unsafe { &mut *frame.values.cast::<[u64; SLOT_COUNT]>() };
    perform(frame.code, index, values, frame.memories).into()
}
