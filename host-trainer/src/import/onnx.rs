//! The messages of `onnx.proto` that the importer reads. prost skips every other field.

use prost::Message;
use prost::bytes::Bytes;

use super::refusal::refuse;
use crate::Result;

/// The numbers of `TensorProto.DataType`.
pub mod element {
    pub const FLOAT: i64 = 1;
    pub const INT32: i64 = 6;
    pub const INT64: i64 = 7;
    pub const STRING: i64 = 8;
    pub const BOOL: i64 = 9;
    pub const DOUBLE: i64 = 11;
}

#[derive(Clone, PartialEq, Message)]
pub struct Model {
    #[prost(string, tag = "2")]
    pub producer: String,
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Graph {
    /// In an order in which they can be evaluated.
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(message, repeated, tag = "5")]
    pub constants: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub outputs: Vec<ValueInfo>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "4")]
    pub operator: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(float, tag = "2")]
    pub float: f32,
    #[prost(int64, tag = "3")]
    pub int: i64,
    #[prost(bytes = "bytes", tag = "4")]
    pub string: Bytes,
    #[prost(float, repeated, tag = "7")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    pub ints: Vec<i64>,
    #[prost(bytes = "bytes", repeated, tag = "9")]
    pub strings: Vec<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    pub shape: Vec<i64>,
    #[prost(int64, tag = "2")]
    pub element: i64,
    #[prost(float, repeated, tag = "4")]
    pub floats: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    pub int32s: Vec<i32>,
    #[prost(bytes = "bytes", repeated, tag = "6")]
    pub strings: Vec<Bytes>,
    #[prost(int64, repeated, tag = "7")]
    pub int64s: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    /// Little-endian values, in place of the typed lists.
    #[prost(bytes = "bytes", tag = "9")]
    pub raw: Bytes,
    #[prost(double, repeated, tag = "10")]
    pub doubles: Vec<f64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub kind: Option<Type>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Type {
    #[prost(message, optional, tag = "1")]
    pub tensor: Option<TensorType>,
}

#[derive(Clone, PartialEq, Message)]
pub struct TensorType {
    #[prost(int64, tag = "1")]
    pub element: i64,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub dimensions: Vec<Dimension>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Dimension {
    /// 0 where it is open or symbolic.
    #[prost(int64, tag = "1")]
    pub size: i64,
}

impl Node {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        self.attribute(name).map(|attribute| attribute.int)
    }

    pub fn text(&self, name: &str) -> Option<&[u8]> {
        self.attribute(name).map(|attribute| &attribute.string[..])
    }

    pub fn ints(&self, name: &str) -> &[i64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.ints)
    }

    pub fn floats(&self, name: &str) -> &[f32] {
        self.attribute(name).map_or(&[], |attribute| &attribute.floats)
    }

    pub fn strings(&self, name: &str) -> &[Bytes] {
        self.attribute(name).map_or(&[], |attribute| &attribute.strings)
    }

    /// A list of floats that must all be finite.
    pub fn finite(&self, name: &str) -> Result<Vec<f64>> {
        let values = self.floats(name);
        if !values.iter().all(|value| value.is_finite()) {
            refuse!("{}'s {name} holds a number that is not finite", self.operator);
        }
        Ok(values.iter().map(|&value| value.into()).collect())
    }

    /// A classifier's labels. The two kinds of classifier name the list of integers differently.
    pub fn labels(&self) -> Result<Vec<String>> {
        let numbers = ["classlabels_int64s", "classlabels_ints"].map(|name| self.ints(name));
        labels(self.strings("classlabels_strings"), &numbers.concat())
    }
}

impl Tensor {
    /// The values of an integer tensor; none for any other.
    pub fn integers(&self) -> Vec<i64> {
        match self.element {
            element::INT32 => self.values(&self.int32s, i32::from_le_bytes),
            element::INT64 => self.values(&self.int64s, i64::from_le_bytes),
            _ => Vec::new(),
        }
    }

    /// The values of a floating-point tensor; none for any other.
    pub fn reals(&self) -> Vec<f64> {
        match self.element {
            element::FLOAT => self.values(&self.floats, f32::from_le_bytes),
            element::DOUBLE => self.values(&self.doubles, f64::from_le_bytes),
            _ => Vec::new(),
        }
    }

    /// The values as the labels of classes.
    pub fn labels(&self) -> Result<Vec<String>> {
        labels(&self.strings, &self.integers())
    }

    fn values<T: Copy + Into<U>, U, const N: usize>(
        &self,
        typed: &[T],
        read: fn([u8; N]) -> T,
    ) -> Vec<U> {
        let raw = self.raw.as_chunks().0.iter().map(|&bytes| read(bytes));
        typed.iter().copied().chain(raw).map(Into::into).collect()
    }
}

fn labels(strings: &[Bytes], numbers: &[i64]) -> Result<Vec<String>> {
    if strings.is_empty() {
        return Ok(numbers.iter().map(i64::to_string).collect());
    }
    let text = |bytes: &Bytes| match str::from_utf8(bytes) {
        Ok(label) => Ok(label.to_owned()),
        Err(_) => refuse!("a class label is not UTF-8 text"),
    };
    strings.iter().map(text).collect()
}
