//! An integer linear model's terms and weights, in the user's units.

use arbusto_model::about::Findings;
use arbusto_model::record::{KeyKind, NarrowKey};
use arbusto_model::spec::IntegerLinear;

use crate::dataset::Dataset;

/// A term is about `scale * (what its name says - centre)`.
struct TermUnits {
    name: String,
    scale: f64,
    centre: f64,
}

/// Names the terms of `linear`, which learned from `data`, and undoes their shifts and offsets.
pub fn explain(linear: &IntegerLinear, data: &Dataset) -> Findings {
    let plain = |name: &String| TermUnits { name: name.clone(), scale: 1.0, centre: 0.0 };
    let mut terms: Vec<_> = match &linear.keys {
        Some(keys) => keys.iter().map(|key| units(key, linear.limit, data)).collect(),
        None => data.columns.iter().map(|column| plain(&column.info.name)).collect(),
    };
    for product in &linear.products {
        let [first, second] = [product.first, product.second].map(|at| &terms[usize::from(at)]);
        let name = format!("{}*{}", first.centred(), second.centred());
        let scale = first.scale * second.scale / f64::from(product.shift).exp2();
        terms.push(TermUnits { name, scale, centre: 0.0 });
    }
    let divisor = f64::from(linear.divisor);
    let row = |(score, &bias): (usize, &i32)| {
        let mut row = vec![f64::from(bias) / divisor];
        for (term, &weight) in terms.iter().zip(&linear.weights[score * terms.len()..]) {
            let weight = f64::from(weight) * term.scale / divisor;
            row[0] -= weight * term.centre;
            row.push(weight);
        }
        row
    };
    let weights = linear.bias.iter().enumerate().map(row).collect();
    Findings {
        terms: terms.into_iter().map(|term| term.name).collect(),
        weights,
        ..Findings::default()
    }
}

fn units(key: &NarrowKey, limit: i16, data: &Dataset) -> TermUnits {
    let column = &data.columns[usize::from(key.column)];
    let (name, step) = (&column.info.name, f64::from(key.shift).exp2());
    let (name, scale, centre) = match key.kind {
        KeyKind::Is => {
            (format!("{name}={}", column.info.categories[key.offset as usize]), 1.0, 0.0)
        }
        KeyKind::Zero => (format!("{name} is missing"), key.missing.into(), 0.0),
        KeyKind::Value => {
            let value = |key_value: i16| (f64::from(key.offset) + f64::from(key_value)) * step;
            let (low, high) = (value(!limit) as f32, value(limit) as f32);
            let clips = column.values.iter().any(|&value| value < low || value > high);
            let [low, high] = [low, high].map(|end| to_a_step(end.into(), step));
            let name = if clips { format!("clip({name}, {low}, {high})") } else { name.clone() };
            (name, step.recip(), value(0))
        }
    };
    TermUnits { name, scale, centre }
}

/// `value` without the digits that are finer than a key's `step`.
fn to_a_step(value: f64, step: f64) -> f32 {
    let unit = 10f64.powf(step.log10().floor());
    ((value / unit).round() * unit) as f32
}

impl TermUnits {
    fn centred(&self) -> String {
        match self.centre as f32 {
            0.0 => self.name.clone(),
            centre @ ..0.0 => format!("({} + {})", self.name, -centre),
            centre => format!("({} - {centre})", self.name),
        }
    }
}
