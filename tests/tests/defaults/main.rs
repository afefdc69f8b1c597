//! Ordinary jobs on which default settings must give a model that holds in use, and a true score.

mod choice;
mod rare_classes;
mod scores;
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
