//! Arithmetic that every stage uses: its twin in C, and the cost of floats without an FPU.

use super::kernel::{Kernel, kernels};

/// The functions with which the C twins read tables and compute as the evaluator does.
pub const C_TWIN: &str = include_str!("twin.h");

// The routines of the compiler's runtime. An item is a call, on the operands that take longest.
kernels! {
    pub ADD: flash 743, stack 60, once 0, each 214;
    pub MULTIPLY: flash 696, stack 0, once 0, each 236;
    pub DIVIDE: flash 692, stack 0, once 0, each 444;
    /// From an integer to a float.
    pub CONVERT: flash 136, stack 0, once 0, each 79;
}

/// The kernels of which a program has one copy, however many functions call them.
pub const ROUTINES: [&Kernel; 4] = [ADD, MULTIPLY, DIVIDE, CONVERT];
