//! The head of a linear model: each score is a dot product of weights and terms.

mod decoded;

use arbusto_model::schema::Weight;
use minijinja::context;

pub(super) use self::decoded::{MOST_WEIGHTS, narrow_key, sums_into};
use super::arithmetic::{ADD, MULTIPLY};
use super::interface::{Stage, Table, Templates};
use super::kernel::{Usage, kernels};

// An item is a weight, a product or a score.
kernels! {
    BYTE_WEIGHTS: flash 0, stack 112, once 70, each 9;
    /// Byte weights of three scores at a time. An item is a term in one such pass.
    THREE_SCORES: flash 36, stack 112, once 38, each 13;
    SHORT_WEIGHTS: flash 8, stack 112, once 43, each 15;
    FLOAT_WEIGHTS: flash 297, stack 160, once 256, each 0;
    INTEGER_PRODUCTS: flash 76, stack 12, once 130, each 39;
    FLOAT_PRODUCTS: flash 78, stack 4, once 256, each 128;
    SEVERAL_SCORES: flash 34, stack 0, once 0, each 38;
}

/// See `EncodedHead::Dot`.
pub struct Dot<'a> {
    pub keys: usize,
    pub product_count: usize,
    pub products: &'a [u8],
    pub weight: Weight,
    pub weights: &'a [u8],
    pub bias: &'a [u8],
    pub outputs: usize,
}

impl Dot<'_> {
    /// Whether the scores are computed three at a time.
    fn is_in_threes(&self) -> bool {
        self.weight == Weight::I8 && self.outputs >= 3 && !self.weights.is_empty()
    }
}

impl Stage for Dot<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        let products = (self.product_count > 0).then_some(("products", self.products));
        products.into_iter().chain([("weights", self.weights), ("bias", self.bias)]).collect()
    }

    fn count_kernels(&self, usage: &mut Usage) {
        let (weights, products) = (self.weights.len() / self.weight.bytes(), self.product_count);
        let (weight_kernel, product_kernel) = match self.weight {
            Weight::I8 => (BYTE_WEIGHTS, INTEGER_PRODUCTS),
            Weight::I16 => (SHORT_WEIGHTS, INTEGER_PRODUCTS),
            Weight::F32 => {
                usage.add(MULTIPLY, weights + products);
                usage.add(ADD, weights);
                (FLOAT_WEIGHTS, FLOAT_PRODUCTS)
            }
        };
        match self.is_in_threes() {
            true => usage.add(THREE_SCORES, self.outputs.div_ceil(3) * (self.keys + products)),
            false => usage.add(weight_kernel, weights),
        }
        usage.add_if(products > 0, product_kernel, products);
        usage.add_if(self.outputs > 1, SEVERAL_SCORES, self.outputs);
    }

    fn templates(&self) -> Templates {
        Templates {
            c: include_str!("twin.h"),
            rust: "EncodedHead::Dot { products: {{ own ~ 'PRODUCTS' if products else '&[]' }}, \
                   weight: Weight::{{ weight }}, weights: {{ own }}WEIGHTS, bias: {{ own }}BIAS }",
            constants: context! {
                in_threes => self.is_in_threes(),
                keys => self.keys,
                products => self.product_count,
                weight => format!("{:?}", self.weight),
                weight_bytes => self.weight.bytes(),
            },
        }
    }
}
