//! The library's errors as Python's exceptions.

use arbusto::Error;
use pyo3::PyErr;
use pyo3::exceptions::{PyRuntimeError, PyValueError};

/// An exception with the message that the command would print.
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        // PyO3 picks the subclass of `OSError` by the kind.
        Error::Io { source, .. } | Error::Output(source) => {
            std::io::Error::new(source.kind(), message).into()
        }
        Error::Device(_) => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
