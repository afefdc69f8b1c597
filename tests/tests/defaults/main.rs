//! Ordinary jobs on which default settings must give a model that holds in use, and a true score.

mod anomalies;
mod choice;
mod rare_classes;
mod scores;
mod unfamiliar;
mod wild_values;

use std::f64::consts::TAU;

use arbusto_tests::Folder;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

/// A folder to train in, and a source of made-up readings.
struct Job {
    folder: Folder,
    random: Xoshiro256PlusPlus,
}

/// Runs a job on three seeds.
fn on_each_seed(job: impl Fn(&mut Job)) {
    (0..3).for_each(|seed| job(&mut Job::new(seed)));
}

impl Job {
    fn new(seed: u64) -> Self {
        Self { folder: Folder::new(), random: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    fn uniform(&mut self, low: f64, high: f64) -> f64 {
        self.random.random_range(low..high)
    }

    fn normal(&mut self, mean: f64, deviation: f64) -> f64 {
        let radius = (-2.0 * self.uniform(f64::MIN_POSITIVE, 1.0).ln()).sqrt();
        mean + deviation * radius * self.uniform(0.0, TAU).cos()
    }

    /// Some cells of normal noise about `mean`, each followed by a comma.
    fn cells(&mut self, count: usize, mean: f64) -> String {
        (0..count).map(|_| format!("{},", self.normal(mean, 1.0))).collect()
    }

    fn lines(
        &mut self,
        count: usize,
        mut line: impl FnMut(&mut Self, usize) -> String,
    ) -> Vec<String> {
        (0..count).map(|row| line(self, row)).collect()
    }

    /// Writes lines under the header `c0,c1,...,label`.
    fn write(&self, name: &str, lines: &[String]) {
        let names: String =
            (0..lines[0].matches(',').count()).map(|at| format!("c{at},")).collect();
        self.folder.write(name, format!("{names}label\n{}\n", lines.join("\n")));
    }

    #[track_caller]
    fn train(&self, lines: &[String], options: &str) -> Value {
        self.write("train.csv", lines);
        self.folder.json(&format!("train train.csv {options} -o m.arb"))
    }

    /// The validation score that `train` prints.
    #[track_caller]
    fn printed(&self, lines: &[String], options: &str) -> f64 {
        self.train(lines, options)["validation_score"].as_f64().unwrap()
    }

    /// The lines of `predict --proba` for `lines`, as cells.
    #[track_caller]
    fn answers(&self, lines: &[String]) -> Vec<Vec<String>> {
        self.write("test.csv", lines);
        let printed = self.folder.ok("predict m.arb test.csv --proba");
        printed.lines().skip(1).map(|line| line.split(',').map(String::from).collect()).collect()
    }

    /// The share of the last model's answers for `lines` that are `answer`.
    #[track_caller]
    fn share(&self, answer: &str, lines: &[String]) -> f64 {
        let answers = self.answers(lines);
        answers.iter().filter(|cells| cells[0] == answer).count() as f64 / answers.len() as f64
    }

    /// Samples of an accelerometer at 50 Hz that swings, and below 2 Hz goes in a circle.
    fn motion(&mut self, label: &str, hertz: f64, amplitude: f64, samples: usize) -> Vec<String> {
        let phase = self.uniform(0.0, TAU);
        self.lines(samples, |job, at| {
            let (sine, cosine) = (TAU * hertz * at as f64 / 50.0 + phase).sin_cos();
            let middles = [amplitude * sine, amplitude * cosine * f64::from(hertz < 2.0), 1000.0];
            let [x, y, z] = middles.map(|middle| job.normal(middle, 20.0).round());
            format!("{x},{y},{z},{label}")
        })
    }

    /// A score of the last model on `count` new rows.
    #[track_caller]
    fn score(
        &mut self,
        key: &str,
        count: usize,
        line: impl FnMut(&mut Self, usize) -> String,
    ) -> f64 {
        let lines = self.lines(count, line);
        self.write("test.csv", &lines);
        self.folder.score("test.csv", key)
    }
}
