//! Any file, of any format, is refused, or gives a sound data set and is then read alike for prediction.
#![no_main]

use arbusto::dataset::Supervised;
use arbusto::model::spec::{Head, Output, Spec, Sum, Tree};
use arbusto::model::{Goal, Probability};
use arbusto::table::{self, Labels, Rows};
use arbusto::{ModelFile, Silent};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let (reading, columns, labels) = Default::default();
    let Ok(table::Table { data, summary, .. }) = table::read(&[&file], &reading, &columns, &Silent)
    else {
        return;
    };
    for column in &data.columns {
        assert_eq!(column.values.len(), data.rows());
        assert!(!column.values.iter().any(|value| value.is_infinite()));
    }

    let trees = vec![Tree::leaf(0)];
    let (head, output) = match data.task() {
        Supervised::Regress => {
            let (values, bias) = (vec![0.0], vec![0.0]);
            (Head::FloatSum(Sum { trees, width: 1, values, bias, divisor: 1.0 }), Output::Value)
        }
        Supervised::Classify => {
            let (classes, probability) = (data.classes().len() as u16, Probability::Shares);
            (
                Head::Vote { trees },
                Output::Class { classes, probability, cut: 0.0, min_confidence: 0.0 },
            )
        }
    };
    let (input, columns, missing) = (data.input, data.columns.len() as u16, data.reserved_values());
    let spec = Spec { input, columns, missing, window: None, head, output };
    let model = ModelFile::encode(&spec, Goal::Balanced, data.about()).unwrap();
    let read = || {
        let mut rows = Rows::open(&[&file], &model, &reading, &labels, Labels::Optional, &Silent)?;
        let mut values = Vec::new();
        while let Some(batch) = rows.next_batch()? {
            values.extend(batch.values);
        }
        Ok::<_, arbusto::Error>(values)
    };
    // Training does not look at the rows without a label, so only without any are the two alike.
    if summary.unlabelled == 0 {
        let values = read().unwrap();
        assert_eq!(values.len(), data.rows() * data.columns.len());
        let learned = (0..data.rows()).flat_map(|row| data.row(row));
        assert!(learned.zip(values).all(|(a, b)| a == b || a.is_nan() && b.is_nan()));
    }
});
