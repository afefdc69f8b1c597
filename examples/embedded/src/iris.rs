// A model for your firmware, written by `arbusto export --optimize size`.
//
//   version     Arbusto 0.2.0
//   checksum    0x10719c51
//   validation  accuracy 0.9700
//   flash       at most 451 bytes
//   RAM         at most 124 bytes
//   time        at most 949 instructions
//   The bounds are those of a prediction on a Cortex-M, built for size.
//
// Add this file as a module of a crate that depends on `arbusto-model`. Only the functions and
// names that you use take flash. To change the model, export it again.

#[allow(unused_imports)]
pub use self::exported::*;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic)]
mod exported {
use ::arbusto_model::schema::*;
use ::arbusto_model::{Model, Prediction, Scores, kernel, record};

/// The release that wrote this file.
pub const ARBUSTO_VERSION: &str = "0.2.0";
/// The model's checksum, which `arbusto inspect` shows too.
pub const CHECKSUM: u32 = 0x10719c51;

/// The type of each value in a row.
pub type Feature = f32;
/// The number of values in a row.
pub const COLUMNS: usize = 2;
/// The name of each column.
pub static COLUMN_NAMES: [&str; COLUMNS] = [
    "x1",
    "x2",
];
/// The categories of each column. Pass a category's index, or for any other the list's length.
pub static CATEGORY_NAMES: [&[&str]; COLUMNS] = [
    &[],
    &[],
];
/// The place of this column in a row.
pub const COLUMN_X1: usize = 0;
/// The place of this column in a row.
pub const COLUMN_X2: usize = 1;

/// The number of classes.
pub const CLASSES: usize = 2;
/// The label of each class.
pub static CLASS_NAMES: [&str; CLASSES] = [
    "0",
    "1",
];
/// The index of this class.
pub const CLASS_0: usize = 0;
/// The index of this class.
pub const CLASS_1: usize = 1;

/// The class of a row, or `None` if none reaches the model's minimum confidence.
#[inline]
pub fn predict(x: &[Feature; COLUMNS]) -> Option<usize> {
    answer(x).class().map(usize::from)
}

/// The probability of each class.
#[inline]
pub fn probabilities(x: &[Feature; COLUMNS]) -> [f32; CLASSES] {
    let mut out = [0.0; CLASSES];
    with_scores(x, |scores| scores.probabilities(Probability::Shares, &mut out));
    out
}

const OUTPUT: EncodedOutput = EncodedOutput::Class {
    classes: 2,
    probability: Probability::Shares,
    cut: 0u32 as i32,
    min_confidence: 0.0,
};

/// A raw score. Divided by 5.0, it is a share, a logit or the regression value.
pub type Score = i32;
/// The number of scores.
pub const SCORES: usize = 2;

/// The raw scores of a row.
#[inline]
pub fn scores(x: &[Feature; COLUMNS]) -> [Score; SCORES] {
    let mut out = [Score::default(); SCORES];
    with_scores(x, |scores| {
        for (out, &word) in out.iter_mut().zip(scores.words) {
            *out = word;
        }
    });
    out
}

#[inline(always)]
fn answer(x: &[Feature; COLUMNS]) -> Prediction {
    kernel::with_scratch(#[inline(always)] |scratch: &mut [i32; MODEL.parts().scorer.scratch_words()]| {
        MODEL.predict_unguarded(x, scratch).unwrap_or(Prediction::Unknown)
    })
}

#[inline(always)]
fn with_scores(x: &[Feature; COLUMNS], then: impl FnOnce(Scores<'_>)) {
    kernel::with_scratch(#[inline(always)] |scratch: &mut [i32; MODEL.scratch_words()]| {
        if let Ok(scores) = MODEL.scores(x, scratch) {
            then(scores);
        }
    })
}

/// The model itself, which the compiler checks.
#[allow(long_running_const_eval)]
pub const MODEL: Model<'static> = Model::compiled(Parts {
    input: InputType::F32,
    columns: 2,
    missing: b"",
    window: None,
    output: OUTPUT,
    scorer: Scorer {
        keys: Keys::InPlace,
        head: EncodedHead::Vote { quorum: 0, forest: Forest {
                link: Width::One,
                threshold: Width::Four,
                leaves: 2,
                sizes: &SIZES,
                nodes: &NODES,
            } },
        outputs: 2,
        divisor: 5.0,
    },
    frequencies: None,
    optional: Optional::NONE,
});

static SIZES: [u8; 10] = *b"\
    \x04\x00\x04\x00\x09\x00\x03\x00\x07\x00";

static NODES: [u8; 189] = *b"\
    \x03\x02\x81\x33\x33\x43\x40\x00\x01\x80\x9a\x99\xc1\x40\x01\x02\
    \x01\xcd\xcc\x3c\x40\x00\x01\x00\x66\x66\xa6\x40\x02\x03\x01\xcd\
    \xcc\x3c\x40\x00\x01\x00\x66\x66\x96\x40\x00\x02\x80\x9a\x99\xb1\
    \x40\x01\x00\x81\x66\x66\x66\x40\x05\x02\x80\x66\x66\xae\x40\x02\
    \x03\x80\x9a\x99\xb1\x40\x01\x00\x01\xcd\xcc\x3c\x40\x01\x00\x81\
    \x66\x66\x66\x40\x00\x02\x00\x66\x66\x9e\x40\x02\x00\x00\x00\x00\
    \xa8\x40\x02\x03\x00\xcc\xcc\xa4\x40\x01\x00\x01\x9a\x99\x39\x40\
    \x01\x00\x81\x9a\x99\x59\x40\x02\x03\x81\x33\x33\x43\x40\x00\x01\
    \x00\xcd\xcc\x9c\x40\x00\x01\x80\x34\x33\xbb\x40\x02\x05\x81\x00\
    \x00\x50\x40\x02\x03\x01\x66\x66\x36\x40\x00\x01\x00\x66\x66\x96\
    \x40\x00\x01\x00\x9a\x99\xa9\x40\x02\x03\x81\x66\x66\x56\x40\x00\
    \x01\x80\xcd\xcc\xb4\x40\x00\x01\x80\xcd\xcc\xbc\x40";
}
