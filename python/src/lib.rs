//! The extension module `arbusto._native`. It hands arrays and keywords to the library, and its
//! results and errors back; `arbusto/_native.pyi` has its types.
#![cfg(feature = "extension")]
#![forbid(unsafe_code)]

mod errors;
mod job;
mod keywords;
mod model;
mod table;
mod train;

use pyo3::prelude::*;

/// Runs the `arbusto` command, and returns its exit status.
#[pyfunction]
fn main(arguments: Vec<std::ffi::OsString>) -> u8 {
    arbusto::cli::main_with(arguments)
}

/// The name that a model keeps for a class with this text.
#[pyfunction]
fn class_name(text: &str) -> String {
    arbusto::table::Frame::name_of(text)
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{class_name, main};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::train::{import_onnx, train};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
