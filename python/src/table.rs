//! Lends NumPy's arrays to the library, without copying them.

use arbusto::table::{Frame, Number, ReadOptions, Series};
use numpy::ndarray::Axis;
use numpy::{Element, PyReadonlyArray2};
use pyo3::prelude::*;

/// `arbusto._table.Table`.
#[derive(FromPyObject)]
pub struct Table<'py> {
    columns: Vec<Block<'py>>,
    groups: Option<Block<'py>>,
    recordings: Option<Block<'py>>,
    labels: Option<Block<'py>>,
    ignore_times: bool,
}

/// `arbusto._table.Block`.
#[derive(FromPyObject)]
struct Block<'py> {
    #[pyo3(from_py_with = borrow)]
    values: Box<dyn Array + 'py>,
    names: Vec<String>,
    words: Option<Vec<String>>,
    is_categorical: bool,
}

impl Table<'_> {
    pub fn frame(&self) -> Frame<'_> {
        let [groups, recordings, labels] = [&self.groups, &self.recordings, &self.labels]
            .map(|block| block.as_ref().and_then(|block| block.series().pop()));
        let columns = self.columns.iter().flat_map(Block::series).collect();
        Frame { columns, groups, recordings, labels }
    }

    pub fn reading(&self) -> ReadOptions {
        ReadOptions { ignore_times: self.ignore_times, ..ReadOptions::default() }
    }
}

impl Block<'_> {
    fn series(&self) -> Vec<Series<'_>> {
        let mut columns = self.values.series(self.words.as_deref());
        for (at, series) in columns.iter_mut().enumerate() {
            (series.name, series.is_categorical) =
                (self.names.get(at).cloned(), self.is_categorical);
        }
        columns
    }
}

/// An array of two dimensions, whatever its type and its strides.
trait Array {
    /// Its columns. With `words`, its values are indices into those.
    fn series(&self, words: Option<&[String]>) -> Vec<Series<'_>>;
}

impl<T: Element + Number> Array for PyReadonlyArray2<'_, T> {
    fn series(&self, words: Option<&[String]>) -> Vec<Series<'_>> {
        let array = self.as_array();
        let series = |at| {
            let column = array.index_axis_move(Axis(1), at);
            match words {
                // A negative index becomes one past all words, and so a missing value.
                Some(words) => {
                    Series::words(column.len(), words, move |row| column[row].key() as usize)
                }
                None => Series::numbers(column.len(), move |row| column[row]),
            }
        };
        (0..array.ncols()).map(series).collect()
    }
}

fn borrow<'py>(array: &Bound<'py, PyAny>) -> PyResult<Box<dyn Array + 'py>> {
    macro_rules! first_of {
        ($($number:ty),*) => {$(
            if let Ok(array) = array.extract::<PyReadonlyArray2<'py, $number>>() {
                return Ok(Box::new(array));
            }
        )*};
    }
    first_of!(f32, i64, u8, i16, i8, u16, i32, u32, u64);
    Ok(Box::new(array.extract::<PyReadonlyArray2<'py, f64>>()?))
}
