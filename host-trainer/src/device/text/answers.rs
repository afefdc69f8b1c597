//! Runs a model on this computer over a board's samples, as the firmware would on the board.

use std::path::Path;

use arbusto_model::Prediction;
use arbusto_model::event::EventState;

use super::samples::{Sample, TextBoard};
use crate::device::live::Event;
use crate::device::recording::is_unnamed;
use crate::ranges::RangeCheck;
use crate::table::live::Features;
use crate::window::Stream;
use crate::{Error, Evaluator, ModelFile, Progress, Result};

/// A model with what it keeps of the samples so far.
pub struct Answers<'a> {
    /// The samples whose values the model could not take.
    pub refused: u64,
    file: &'a ModelFile,
    features: Features,
    /// The cells at the start of a sample that the model's columns are not sought among.
    skipped_cells: usize,
    stream: Option<Stream<'a>>,
    evaluator: Evaluator<'a>,
    events: EventState,
    ranges: RangeCheck,
    /// The number of samples so far.
    samples: u64,
    progress: &'a dyn Progress,
}

impl<'a> Answers<'a> {
    /// It is an error if `board` does not print the columns that the model needs.
    pub fn new(
        file: &'a ModelFile,
        board: &TextBoard<'_>,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let (about, model, mut layout) = (file.about(), file.model(), board.layout().clone());
        let mut skipped_cells = board.columns.len() - layout.names.len();
        // A model that has learned from `record`'s file expects the column that was added there.
        if about.source.header.first() == board.columns.first() {
            (layout.names, skipped_cells) = (board.columns.clone(), 0);
        }
        // A board may name its columns only when it starts.
        layout.has_header &=
            about.source.headerless || !about.columns.iter().all(|column| is_unnamed(&column.name));
        let features = Features::new(&layout, about, model.sample_type())
            .map_err(|fault| fault.error(Path::new(board.name()), &layout.names))?;
        let stream = file.stream();
        let ranges = RangeCheck::new(&about.ranges, &file.features(), stream.is_some());
        Ok(Self {
            refused: 0,
            file,
            features,
            skipped_cells,
            stream,
            evaluator: Evaluator::new(model),
            events: EventState::new(),
            ranges,
            samples: 0,
            progress,
        })
    }

    /// Takes the next sample. Gives the answer for it, or for the window that it completes.
    pub fn push(&mut self, sample: &Sample) -> Result<Option<Event>> {
        let (index, values) = (self.samples, self.features.of(&sample.cells[self.skipped_cells..]));
        self.samples += 1;
        if sample.follows_gap || values.is_err() {
            self.stream.iter_mut().for_each(Stream::restart);
            self.events = EventState::new();
        }
        let values = match values {
            Ok(values) => values,
            Err(cause) => return self.refuse(index, &cause).map(|()| None),
        };
        let row = match self.stream.as_mut().map(|stream| stream.push(&values)).transpose()? {
            None => values,
            Some(Some(features)) => features.iter().copied().map(f32::from).collect(),
            Some(None) => return Ok(None),
        };
        self.ranges.add(&row);
        if self.ranges.counts() != [0, 0] {
            self.ranges.report(self.progress);
        }
        self.answer(index as u32, row)
    }

    /// A model that cannot take the first sample is the wrong one. A later sample is passed over.
    fn refuse(&mut self, index: u64, cause: &str) -> Result<()> {
        let message = format!("the model cannot take sample {index}: {cause}");
        if index == 0 {
            return Err(Error::Data(message));
        }
        if self.refused == 0 {
            self.progress.note(&format!("{message}; such samples are passed over"));
        }
        self.refused += 1;
        Ok(())
    }

    fn answer(&mut self, index: u32, row: Vec<f32>) -> Result<Option<Event>> {
        let (prediction, dropped) = (self.evaluator.load(row)?.predict()?, 0);
        let rule = self.file.model().events().copied();
        if rule.is_some_and(|rule| rule.step(prediction, &mut self.events).is_none()) {
            return Ok(None);
        }
        if let Some(found) = self.evaluator.anomaly()? {
            let is_anomaly = prediction == Prediction::Class(1);
            return Ok(Some(Event::Detection { index, is_anomaly, found, dropped }));
        }
        let probabilities = self.evaluator.probabilities()?;
        let probability = match prediction.class() {
            Some(class) => probabilities[usize::from(class)],
            None => probabilities.iter().copied().fold(0.0, f32::max),
        };
        Ok(Some(Event::Decision { index, prediction, probability, dropped }))
    }
}
