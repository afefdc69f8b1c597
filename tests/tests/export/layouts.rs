//! Models of every layout that the format allows, built table by table. The writer would choose
//! the layout itself.

use arbusto::ModelFile;
use arbusto_model::about::{About, ColumnInfo};
use arbusto_model::record::{KeyKind, NarrowKey, ScaledKey};
use arbusto_model::schema::{
    Confidence, EncodedHead, EncodedOutput, Forest, Keys, Layers, Number, Optional, Parts, Scorer,
    Weight, Width,
};
use arbusto_model::{InputType, Model, Probability};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Gives a model plain names.
pub fn named(device: Vec<u8>) -> ModelFile {
    let model = Model::load(&device).unwrap();
    let column = |at| ColumnInfo { name: format!("x{at}"), ..ColumnInfo::default() };
    let columns = (0..model.sample_len()).map(column).collect();
    let classes = (0..model.classes()).map(|class| class.to_string()).collect();
    let mut about = About { columns, classes, ..About::default() };
    if model.anomaly_threshold().is_some() {
        about.classes = vec!["normal".to_owned(), "anomaly".to_owned()];
        about.normal = Some("normal".to_owned());
    }
    ModelFile::new(device, about).unwrap()
}

pub struct Layouts {
    rng: Xoshiro256PlusPlus,
    /// Whether the model being made may have what most models lack, such as a quorum.
    rare: bool,
    large: bool,
    /// Whether every row takes the longest path of every tree, all keys are of one kind, and each
    /// score is above the one before.
    slowest: bool,
}

impl Layouts {
    pub fn new(seed: u64) -> Self {
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { rng, rare: false, large: false, slowest: false }
    }

    pub fn slowest(seed: u64) -> Self {
        Self { slowest: true, ..Self::new(seed) }
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.random_range(0..items.len())]
    }

    fn rarely(&mut self) -> bool {
        self.rare && self.rng.random_ratio(1, 3)
    }

    /// Mostly small, since compilers treat the smallest counts specially.
    fn count(&mut self, usual: usize) -> usize {
        let most =
            if self.large { self.pick(&[3, 300]) } else { self.pick(&[2, 4, 12, usual, usual]) };
        self.rng.random_range(1..=most)
    }

    fn numbers(&mut self, count: usize, number: Number) -> Vec<u8> {
        let word = |_| match number {
            Number::Integer => self.rng.random_range(-9999..9999i32).to_le_bytes(),
            Number::Float => self.rng.random_range(-4.0..4f32).to_le_bytes(),
        };
        (0..count).flat_map(word).collect()
    }

    fn key_table(&mut self, keys: usize, columns: u16, scaled: bool) -> Vec<u8> {
        let kinds = [KeyKind::Value, KeyKind::Value, KeyKind::Is, KeyKind::Zero];
        let kinds = if self.slowest && self.rng.random() { [self.pick(&kinds); 4] } else { kinds };
        let key = |_| {
            let (column, kind) = (self.rng.random_range(0..columns), self.pick(&kinds));
            let (shift, offset) = (self.rng.random_range(-3..4), self.rng.random_range(-400..400));
            match scaled {
                true => {
                    let (centre, scale) = (offset as f32 * 0.013, 0.013);
                    ScaledKey { column, kind, centre, scale, missing: 0.4 }.write().to_vec()
                }
                false => NarrowKey { column, kind, shift, offset, missing: 77 }.write().to_vec(),
            }
        };
        (0..keys).flat_map(key).collect()
    }

    /// The tables of trees that are chains, which some rows leave early.
    fn chains(&mut self, shape: &Forest<'_>, trees: usize, keys: usize) -> [Vec<u8>; 2] {
        let (mut sizes, mut nodes) = (Vec::new(), Vec::new());
        let longest = self.pick(&[2, 8, 8, 600 / trees as u32]);
        for _ in 0..trees {
            let size = self.rng.random_range(1..=longest);
            sizes.extend(&size.to_le_bytes()[..shape.size_bytes()]);
            for at in 1..=size {
                let mut links = [(); 2].map(|()| self.rng.random_range(0..shape.leaves));
                if at < size && self.slowest {
                    links = [shape.leaves; 2];
                } else if at < size {
                    links[self.rng.random_range(0..2)] = shape.leaves;
                }
                for field in [links[0], links[1], self.rng.random_range(0..keys.min(128) as u32)] {
                    nodes.extend(&field.to_le_bytes()[..shape.link.bytes()]);
                }
                let threshold: i32 = self.rng.random_range(-0x7f00_0000..0x7f00_0000);
                nodes.extend(&threshold.to_le_bytes()[..shape.threshold.bytes()]);
            }
        }
        [sizes, nodes]
    }

    /// The table of a network, and its greatest width. In the slowest, every input of every layer
    /// is above its top, and each score above the one before.
    fn layers(&mut self, mut inputs: usize, outputs: usize) -> (Vec<u8>, u16) {
        let mut widths = Vec::from_iter((0..self.pick(&[0, 1, 2, 2])).map(|_| self.count(64)));
        widths.push(outputs);
        let (mut table, mut widest) = (Vec::new(), inputs);
        for units in widths.into_iter().map(|units| units.min(255)) {
            let (top, row_bytes) = ((3000 / inputs).min(255) as u8, units.div_ceil(2));
            if self.slowest {
                let row = |nibble: fn(u8) -> u8| {
                    (0..row_bytes as u8).map(move |at| nibble(2 * at) | nibble(2 * at + 1) << 4)
                };
                table.extend([units as u8, 0, 2, 9]);
                table.extend(row(|unit| unit % 16).chain(row(|unit| 9 + unit / 16 % 7)));
                table.extend(row(|_| 8).cycle().take(inputs * row_bytes));
            } else {
                table.extend([units as u8, self.pick(&[0, 2, 5]), top, self.pick(&[1, 40])]);
                table.extend((0..(2 + inputs) * row_bytes).map(|_| self.rng.random::<u8>()));
            }
            (inputs, widest) = (units, widest.max(units));
        }
        table.extend([0; 3]);
        (table, widest as u16)
    }

    pub fn model(&mut self) -> ModelFile {
        std::iter::repeat_with(|| self.attempt()).flatten().next().map(named).unwrap()
    }

    /// Draws each choice on its own, and leaves it to the loader to refuse what does not fit.
    fn attempt(&mut self) -> Option<Vec<u8>> {
        self.rare = self.rng.random();
        self.large = self.rarely();
        let input = self.pick(&[InputType::U8, InputType::I16, InputType::F32]);
        let (columns, count) = (self.count(100) as u16, self.count(64));
        let (stage, head) = (
            self.pick(&[0, 0, 1, 1, 1, 2, 3, 3]),
            self.pick(&[0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5, 5, 5]),
        );
        let table = &self.key_table(count, columns, stage == 3);
        let limit = if head >= 4 { self.pick(&[127, 181, 2047, i16::MAX]) } else { i16::MAX };
        let keys = [
            Keys::InPlace,
            Keys::Narrow { table, limit },
            Keys::Exact { table },
            Keys::Scaled { table },
        ][stage];
        let reserved = if self.rarely() { self.count(3).min(9) } else { 0 };
        let missing = &self.numbers(reserved, Number::Integer);
        let many = 1 + self.count(31);
        let outputs = if head == 0 { many } else { self.pick(&[1, many]) };
        let number = if head == 3 || stage == 3 { Number::Float } else { Number::Integer };
        let step = if head == 4 { 7 } else { 40_000 };
        let rising = |at: i32| match number {
            Number::Integer => (at * step - 99).to_le_bytes(),
            Number::Float => ((at * step - 99) as f32 / 999.0).to_le_bytes(),
        };
        let bias = &match self.slowest {
            true => (0..outputs as i32).flat_map(rising).collect(),
            false => self.numbers(outputs, number),
        };

        let (bits, width) = (self.rng.random_range(0..8), self.pick(&[1, outputs]));
        let leaves = [outputs, outputs << bits, self.count(250), self.count(250), 1, 1][head];
        let link = if self.rarely() { self.pick(&[Width::Two, Width::Four]) } else { Width::One };
        if link == Width::One && leaves > 255 {
            return None;
        }
        let threshold = match keys.key_type(input) {
            InputType::U8 => Width::One,
            InputType::I16 => self.pick(&[Width::One, Width::Two]),
            InputType::F32 => Width::Four,
        };
        let shape = Forest { link, threshold, leaves: leaves as u32, sizes: &[], nodes: &[] };
        let trees = if head == 0 && self.rng.random() { 1 } else { self.count(120) };
        let [sizes, nodes] = &self.chains(&shape, trees, keys.count(columns));
        let forest = Forest { sizes, nodes, ..shape };
        let values = &self.numbers(leaves * width, number);

        let weight = if stage == 3 { Weight::F32 } else { self.pick(&[Weight::I8, Weight::I16]) };
        let extra = if self.rarely() { self.count(60) } else { 0 };
        let last = (keys.count(columns) - 1).min(255) as u8;
        let products =
            &if stage == 3 { vec![0, 0, last, 0] } else { vec![0, last, 7] }.repeat(extra);
        let copies = if self.slowest { outputs } else { 1 };
        let weights = outputs / copies * (keys.count(columns) + extra);
        let weights = &self.numbers(weights, number)[..weights * weight.bytes()].repeat(copies);
        let quorum = if self.rarely() { self.rng.random_range(1..=trees) as u16 } else { 0 };
        let (table, widest) = &self.layers(keys.count(columns), outputs);
        let scales = &[0xff, 0x9c, 0xff].repeat(self.pick(&[0, keys.count(columns)]));
        let base = self.pick(&[0, 0, -123_456]);
        let layers = Layers { scales, missing: 77, table, widest: *widest, base };
        let encoded = match head {
            0 => EncodedHead::Vote { forest, quorum },
            1 => EncodedHead::WeightedVote { forest, bits, bias },
            2 | 3 => EncodedHead::Sum { forest, number, width: width as u16, values, bias },
            4 => EncodedHead::Dot { products, weight, weights, bias },
            _ => EncodedHead::Layers(layers),
        };
        let divisor = self.pick(&[1.0, 64.0, 4096.0, 3.0, 123.456]);
        let scorer = Scorer { keys, head: encoded, outputs: outputs as u16, divisor };

        let kinds = [Probability::Shares, Probability::Softmax, Probability::Sigmoids];
        let frequencies = head == 0 && trees == 1 && self.rng.random();
        let unknown = frequencies && self.rarely();
        let classes = (outputs.max(2) - usize::from(unknown)) as u16;
        let shares = &self.numbers(leaves * usize::from(classes), Number::Float);
        let bias = &vec![0; 4 * usize::from(classes)];
        let encoded = EncodedHead::Sum {
            forest,
            number: Number::Float,
            width: classes,
            values: shares,
            bias,
        };
        let frequencies =
            frequencies.then_some(Scorer { keys, head: encoded, outputs: classes, divisor: 1.0 });
        let any_cut = i32::from_le_bytes(*self.numbers(1, number).first_chunk()?);
        let class = EncodedOutput::Class {
            classes,
            probability: if head == 0 { kinds[0] } else { self.pick(&kinds) },
            cut: self.pick(&[0, any_cut]),
            min_confidence: if self.rarely() { self.pick(&[0.5, 0.9]) } else { 0.0 },
        };
        let output =
            if outputs == 1 && self.rng.random_ratio(1, 3) { EncodedOutput::Value } else { class };
        // A file of version 1 has a minimum confidence without this stage.
        let confidence = Confidence::of(&scorer, &output);
        let confidence = confidence.filter(|_| self.rng.random_ratio(2, 3));
        let (window, optional) = (None, Optional { confidence, ..Optional::NONE });
        let parts =
            Parts { input, columns, missing, window, scorer, output, frequencies, optional };
        Model::new(parts).ok().map(|_| parts.to_bytes().unwrap())
    }
}
