//! How the importer refuses a model.

/// Returns an `Error::Import` with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err(crate::Error::Import(format!($($message)*)))
    };
}
pub(super) use refuse;

/// The advice for a model whose input is not a table of `float32`.
pub const AS_FLOAT32: &str = "export again with \
    initial_types=[('X', FloatTensorType([None, n_columns]))], or with \
    to_onnx(model, X[:1].astype(numpy.float32))";
