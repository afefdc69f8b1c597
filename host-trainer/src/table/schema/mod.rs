//! What each column of the training files is: the label, numbers, categories, or left out.

mod bookkeeping;
mod cells;
mod feature;
mod gather;
mod label;
mod roles;
mod sentinel;
mod summary;
mod task;

pub use cells::{Cells, Keep};
pub use feature::Features;
pub use gather::Gathered;
pub use label::Label;
pub use roles::Roles;
pub use summary::{LeftOut, Omission, Summary};
