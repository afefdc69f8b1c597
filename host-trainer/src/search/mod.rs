//! Finds the most accurate model that fits a budget.

mod budget;

pub use budget::{Budget, DEFAULT_FLASH, parse_size};
