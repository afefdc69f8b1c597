//! Random models, and rows that lie on and beside their thresholds.

use arbusto_model::record::layers::{LayerHeader, Scale};
use arbusto_model::record::{Coordinate, KeyKind, NarrowKey, Product, ScaledKey};
use arbusto_model::spec::{
    Clusters, Head, IntegerLinear, Layer, Linear, Link, Network, Output, Spec, Split, Sum, Test,
    Tree,
};
use arbusto_model::{InputType, Probability};
use rand::{RngExt, rngs::Xoshiro256PlusPlus};

pub struct Random {
    rng: Xoshiro256PlusPlus,
    input: InputType,
    columns: u16,
    /// Thresholds and inputs are mostly `centre + step * k`, for `k` below `steps`.
    centre: f32,
    step: f32,
    steps: u32,
    /// Whether the model may have categories and values off the grid.
    wild: bool,
}

impl Random {
    /// Models of 20 bytes, with no test but thresholds.
    pub fn bytes(rng: Xoshiro256PlusPlus) -> Self {
        let input = InputType::U8;
        Self { rng, input, columns: 20, centre: 0.0, step: 1.0, steps: 255, wild: false }
    }

    pub fn new(rng: Xoshiro256PlusPlus) -> Self {
        let mut random = Self::bytes(rng);
        random.input = random.pick(&[InputType::U8, InputType::I16, InputType::F32]);
        random.columns = random.pick(&[1, 3, 20, 129, 300]);
        random.centre = random.pick(&[0.0, 0.0, -100.0, 101_325.0, -32_770.0]);
        random.step =
            random.pick(&[1.0, 1.0, 0.5, 64.0, 0.1, 1e-40, 2f32.powi(-20), 2f32.powi(100)]);
        random.steps = random.pick(&[2, 16, 256, 257, 65_536]);
        random.wild = random.below(3) == 0;
        random
    }

    fn below(&mut self, end: u32) -> u32 {
        self.rng.random_range(0..end)
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }

    fn many<T>(&mut self, count: usize, mut one: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| one(self)).collect()
    }

    fn number(&mut self) -> f32 {
        if self.wild && self.below(8) == 0 {
            let any = f32::from_bits(self.rng.random());
            let edges =
                [0.0, -0.0, 1.0, 2.0, 255.0, 32_767.0, f32::MAX, f32::INFINITY, f32::NEG_INFINITY];
            return if any.is_nan() || self.below(2) == 0 { self.pick(&edges) } else { any };
        }
        self.centre + self.step * self.below(self.steps) as f32
    }

    fn weight(&mut self) -> f32 {
        self.rng.random_range(-4.0..4.0)
    }

    fn integer(&mut self, size: i32) -> i32 {
        self.rng.random_range(-size..size)
    }

    /// A value that the input type holds.
    fn value(&mut self) -> f32 {
        let (number, (low, high)) = (self.number(), self.input.range());
        match self.input {
            InputType::F32 => {
                self.pick(&[number, number, number.next_up(), number.next_down(), -number])
            }
            _ => (number.floor() + self.below(2) as f32).clamp(low, high),
        }
    }

    pub fn row(&mut self, spec: &Spec) -> Vec<f32> {
        self.many(self.columns.into(), |random| match random.below(16) {
            0 if !spec.missing.is_empty() => random.pick(&spec.missing),
            1 if spec.input == InputType::F32 => random.pick(&[f32::NAN, -f32::NAN]),
            2 => random.below(3) as f32,
            _ => random.value(),
        })
    }

    fn column(&mut self) -> u16 {
        self.below(self.columns.into()) as u16
    }

    /// Grows a tree by splitting a random leaf, or the newest one to make a chain.
    pub fn tree(&mut self, splits: u32, leaves: u32) -> Tree {
        let (mut tree, chain) = (Tree::leaf(self.below(leaves)), self.below(8) == 0);
        let mut open = vec![None];
        for index in 0..splits {
            let at = if chain { open.len() - 1 } else { self.below(open.len() as u32) as usize };
            *match open.swap_remove(at) {
                None => &mut tree.root,
                Some((parent, true)) => &mut tree.splits[parent as usize].left,
                Some((parent, false)) => &mut tree.splits[parent as usize].right,
            } = Link::Split(index);
            let test = match self.below(10) {
                0 if self.wild => Test::Is(self.below(3) as u16),
                1 if self.wild => Test::IsMissing,
                _ => Test::AtMost { threshold: self.number(), missing_left: self.below(2) == 0 },
            };
            let [left, right] = [(); 2].map(|()| Link::Leaf(self.below(leaves)));
            let column = self.column();
            tree.splits.push(Split { column, test, left, right });
            open.extend([Some((index, true)), Some((index, false))]);
        }
        tree
    }

    fn trees(&mut self, leaves: u32) -> Vec<Tree> {
        let (count, splits) = self.pick(&[(1, 4), (2, 40), (7, 12), (12, 2), (2, 3000)]);
        self.many(count, |random| {
            let splits = random.below(splits);
            random.tree(splits, leaves)
        })
    }

    fn sum<N>(&mut self, outputs: usize, mut number: impl FnMut(&mut Self) -> N) -> Sum<N> {
        let (width, leaves) = (self.pick(&[1, outputs]), self.pick(&[3, 200, 1000]));
        let values = self.many(width * leaves, &mut number);
        let (trees, bias) = (self.trees(leaves as u32), self.many(outputs, number));
        Sum { trees, width: width as u16, values, bias, divisor: self.pick(&[1.0, 256.0]) }
    }

    fn linear(&mut self, outputs: usize) -> Linear {
        let keys = self.many(4, |random| {
            let kind = random.pick(&[KeyKind::Value, KeyKind::Value, KeyKind::Is, KeyKind::Zero]);
            let centre = 0.01 * if kind == KeyKind::Is { 1.0 } else { random.centre };
            ScaledKey {
                column: random.column(),
                kind,
                centre,
                scale: 0.01,
                missing: random.weight(),
            }
        });
        let (weights, bias) =
            (self.many(6 * outputs, Self::weight), self.many(outputs, Self::weight));
        Linear { keys, products: vec![[0, 1], [4, 4]], weights, bias }
    }

    fn narrow_keys(&mut self) -> Vec<NarrowKey> {
        self.many(4, |random| NarrowKey {
            column: random.column(),
            kind: random.pick(&[KeyKind::Value, KeyKind::Value, KeyKind::Is, KeyKind::Zero]),
            shift: random.integer(14) as i8,
            offset: random.integer(4),
            missing: random.integer(100) as i16,
        })
    }

    /// A layer whose greatest sum is often as near to the limit as its `top` can bring it.
    fn layer(&mut self, inputs: usize, units: usize, shift: u8) -> Layer {
        let (constant, size) = (self.pick(&[1, 3, 99]), self.pick(&[3, 8]));
        let header = LayerHeader { units: units as u8, shift, top: 255, constant };
        let weights = self.many((2 + inputs) * units, |random| random.integer(size) as i8);
        let mut layer = Layer { header, weights };
        while layer.can_overflow() {
            layer.header.top -= 1 + layer.header.top / 16;
        }
        layer
    }

    fn network(&mut self, outputs: usize, in_place: bool) -> Network {
        let keys = (!in_place).then(|| self.narrow_keys());
        let mut width = keys.as_ref().map_or(self.columns.into(), Vec::len);
        let count = self.pick(&[0, width]);
        let scales = self.many(count, |random| Scale {
            shift: random.integer(9) as i8,
            offset: random.pick(&[0, -100, i16::MIN, i16::MAX]),
        });
        let (hidden, mut layers) = (self.below(3), Vec::new());
        for at in 0..=hidden {
            let units = if at == hidden { outputs } else { self.pick(&[1, 5, 8, 18, 33]) };
            let shift = self.pick(if at == 0 { &[0, 0, 1, 15] } else { &[0, 3, 5, 7] });
            layers.push(self.layer(std::mem::replace(&mut width, units), units, shift));
        }
        let (missing, base) = (self.below(256) as u8, self.integer(9999));
        Network { keys, limit: 255, scales, missing, layers, base, divisor: 1024.0 }
    }

    fn integer_linear(&mut self, outputs: usize, in_place: bool) -> IntegerLinear {
        let keys = self.narrow_keys();
        let products = vec![
            Product { first: 0, second: 1, shift: 8 },
            Product { first: 4, second: 2, shift: 12 },
        ];
        let (keys, products) = if in_place { (None, vec![]) } else { (Some(keys), products) };
        let (terms, size) =
            if in_place { (self.columns.into(), 128) } else { (6, self.pick(&[128, 999])) };
        let weights = self.many(terms * outputs, |random| random.integer(size) as i16);
        let bias = self.many(outputs, |random| random.integer(9999));
        IntegerLinear { keys, limit: 2047, products, weights, bias, divisor: 4096.0 }
    }

    /// Centres, which are near enough to the rows for some distances not to saturate.
    pub fn clusters(&mut self) -> Clusters {
        let (keys, centres) = (self.pick(&[1, 4, 30]), self.pick(&[1, 2, 9]));
        let keys = self.many(keys, |random| NarrowKey {
            column: random.column(),
            kind: random.pick(&[KeyKind::Value, KeyKind::Value, KeyKind::Is]),
            shift: random.integer(14) as i8,
            offset: random.integer(4),
            missing: random.pick(&[7, i16::MIN, i16::MAX]),
        });
        let finest = self.pick(&[4, 32]);
        let coordinates = self.many(keys.len() * centres, |random| Coordinate {
            position: random.integer(1024) as i16,
            precision: random.below(finest) as u8,
        });
        Clusters { keys, coordinates, bias: self.many(centres, |random| random.below(9999)) }
    }

    pub fn spec(&mut self) -> Spec {
        let count = self.pick(&[0, 0, 0, 1, 2]);
        let missing = self.many(count, Self::value).into_iter().filter(|value| !value.is_nan());
        let missing: Vec<f32> = missing.collect();
        let kind = self.below(8);
        let classes =
            if kind < 2 { self.pick(&[1, 2, 40, 255, 300]) } else { self.pick(&[0, 2, 3, 40]) };
        let outputs = if classes == 2 { self.pick(&[1, 2]) } else { usize::from(classes).max(1) };
        let head = match kind {
            0 => Head::Vote { trees: self.trees(classes.into()) },
            1 => Head::Frequencies {
                tree: self.tree(20, 9),
                shares: self
                    .many(9 * usize::from(classes), |random| random.below(99) as f32 / 99.0),
            },
            2 => Head::WeightedVote {
                trees: self.trees(8 * outputs as u32),
                bits: 3,
                bias: self.many(outputs, |random| random.integer(9)),
                divisor: 4.0,
            },
            3 => Head::IntegerSum(self.sum(outputs, |random| random.integer(1000))),
            4 => Head::FloatSum(self.sum(outputs, Self::weight)),
            5 => Head::Linear(self.linear(outputs)),
            6 => {
                let in_place = missing.is_empty() && self.below(3) > 0;
                Head::Network(self.network(outputs, in_place))
            }
            _ => {
                let in_place = missing.is_empty() && self.input != InputType::F32;
                Head::IntegerLinear(self.integer_linear(outputs, in_place))
            }
        };
        let probability = match kind {
            0 | 1 => Probability::Shares,
            _ => self.pick(&[Probability::Softmax, Probability::Sigmoids, Probability::Shares]),
        };
        let (cut, min_confidence) = (self.pick(&[0.0, 0.3]), self.pick(&[0.0, 0.0, 0.5, 0.9]));
        let output = match classes {
            0 => Output::Value,
            _ => Output::Class { classes, probability, cut, min_confidence },
        };
        Spec { input: self.input, columns: self.columns, missing, window: None, head, output }
    }
}
