//! The mean and the variance of values that arrive one by one.

/// The sums from which the mean and the variance of some values follow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub count: f64,
    sum: f64,
    sum_of_squares: f64,
}

impl Moments {
    /// Takes a value, unless it is missing.
    pub fn add(&mut self, value: f32) {
        if !value.is_nan() {
            self.count += 1.0;
            self.sum += f64::from(value);
            self.sum_of_squares += f64::from(value).powi(2);
        }
    }

    /// The mean; 0 if there is no value.
    pub fn mean(&self) -> f64 {
        self.sum / self.count.max(1.0)
    }

    /// The sum of the squared distances from the mean.
    pub fn squares(&self) -> f64 {
        (self.sum_of_squares - self.sum * self.mean()).max(0.0)
    }
}
