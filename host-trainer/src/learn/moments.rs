//! The mean and the variance of values that arrive one by one.

/// The sums from which the mean and the variance of some values follow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub count: f64,
    /// The first value. The sums are of distances from it, so a large offset costs no precision.
    origin: f64,
    sum: f64,
    sum_of_squares: f64,
}

impl Moments {
    /// Those of all `values` that are not missing.
    pub fn of(values: impl IntoIterator<Item = impl Into<f64>>) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }

    /// Takes a value, unless it is missing.
    pub fn add(&mut self, value: impl Into<f64>) {
        let value = value.into();
        if value.is_nan() {
            return;
        }
        if self.count == 0.0 {
            self.origin = value;
        }
        self.count += 1.0;
        self.sum += value - self.origin;
        self.sum_of_squares += (value - self.origin).powi(2);
    }

    /// The mean; 0 if there is no value.
    pub fn mean(&self) -> f64 {
        self.origin + self.sum / self.count.max(1.0)
    }

    /// The sum of the squared distances from the mean.
    pub fn squares(&self) -> f64 {
        self.variance() * self.count
    }

    /// The standard deviation.
    pub fn spread(&self) -> f64 {
        self.variance().sqrt()
    }

    fn variance(&self) -> f64 {
        let count = self.count.max(1.0);
        (self.sum_of_squares / count - (self.sum / count).powi(2)).max(0.0)
    }
}

/// The mean and the standard deviation of `values`.
pub fn moments(values: impl IntoIterator<Item = impl Into<f64>>) -> (f64, f64) {
    let found = Moments::of(values);
    (found.mean(), found.spread())
}

/// The targets of a regression less their mean and divided by their spread, and these two numbers.
pub fn standardised(targets: &[f32]) -> (Vec<f32>, (f64, f64)) {
    let (mean, spread) = moments(targets.iter().copied());
    let spread = if spread > 0.0 { spread } else { mean.abs().max(1.0) };
    (targets.iter().map(|&y| ((f64::from(y) - mean) / spread) as f32).collect(), (mean, spread))
}
