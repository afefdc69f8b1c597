//! Trains the most accurate model that fits a microcontroller, proves that the chip gives the
//! host's answers, and puts it there.
//!
//! This is the library behind the `arbusto` command. The features `cli`, `probe` and `serial` can
//! be left out.
//!
//! ```
//! use arbusto::export::{ExportOptions, export};
//! use arbusto::learn::Learner;
//! use arbusto::model::Prediction;
//! use arbusto::train::{TrainOptions, train};
//! use arbusto::{Evaluator, ModelFile, Silent, table};
//!
//! let folder = tempfile::tempdir()?;
//! let (csv, arb) = (folder.path().join("pump.csv"), folder.path().join("pump.arb"));
//! std::fs::write(&csv, "vibration,label\n0.2,sound\n0.9,worn\n0.1,sound\n0.8,worn\n")?;
//!
//! let data = table::read(&[csv], &Default::default(), &Default::default(), &Silent)?.data;
//! let options = TrainOptions { model: Learner::Tree, ..TrainOptions::default() };
//! train(&data, &options, &Silent)?.model.save(&arb)?;
//!
//! let file = ModelFile::open(&arb)?;
//! let answer = Evaluator::new(file.model()).load([0.85])?.predict()?;
//! assert_eq!((answer, &*file.about().classes[1]), (Prediction::Class(1), "worn"));
//! assert!(export(&file, &ExportOptions::default())?.contains("model_predict"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | get a model | [`table`] and [`train`], or [`import`] |
//! | use it on the host | [`Evaluator`], [`predict`], [`score`] |
//! | understand it | [`inspect`], [`cost`], [`report`] |
//! | put it on a chip | [`export`], [`device`], `flash` |
#![forbid(unsafe_code)]

#[cfg(feature = "cli")]
pub mod cli;
mod codegen;
pub mod cost;
pub mod dataset;
pub mod device;
mod error;
mod evaluator;
pub mod export;
#[cfg(feature = "probe")]
pub mod flash;
pub mod import;
pub mod inspect;
pub mod learn;
mod memory;
mod model_file;
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "the command checks its paths"))]
mod output;
pub mod predict;
mod progress;
mod ranges;
pub mod report;
mod row;
mod rows;
pub mod score;
mod signal;
mod stage;
/// Reads tables and recordings: whole for training ([`read`](table::read)), and in batches for a
/// trained model ([`Rows`](table::Rows)). `docs/data-files.md` states the rules.
pub mod table {
    // The reader knows no model and no window. `Rows` joins it to them, and is offered beside it.
    #[path = "mod.rs"]
    mod reader;
    pub use crate::rows::Rows;
    pub use reader::*;
}
mod text;
mod timing;
pub mod train;
pub mod window;

pub use arbusto_model as model;
pub use dataset::Dataset;
pub use error::{Error, Result};
pub use evaluator::Evaluator;
pub use model_file::ModelFile;
pub use progress::{Progress, Silent};
