//! What a user's chip has left.

use crate::cost::Cost;
use crate::error::Error;
use crate::learn::Learner;

/// The flash that `--model auto` may use unless it is told otherwise.
pub const DEFAULT_FLASH: u64 = 32 * 1024;

/// Limits on a model's [`Cost`]. `None` sets no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Budget"))]
pub struct Budget {
    /// The most flash for the model and its code, such as 2048 or 8KiB [default: 32KiB for auto]
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", value_parser = parse_size))]
    pub flash: Option<u64>,
    /// The most RAM for a prediction, stack included
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", value_parser = parse_size))]
    pub ram: Option<u64>,
    /// The most instructions for a prediction on a Cortex-M0, whatever the input
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_instructions: Option<u64>,
}

impl Budget {
    /// Whether there is any limit.
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }

    /// Whether `cost` is within every limit.
    pub fn allows(&self, cost: &Cost) -> bool {
        self.exceeded(cost).next().is_none()
    }

    /// Why no model of `learner` fits, given what its smallest ones need.
    pub(crate) fn refusal(&self, learner: Learner, needs: &[Cost]) -> Error {
        let excess = |cost: &&Cost| {
            let excess = self.exceeded(cost).map(|(_, limit, need)| need - limit);
            (self.exceeded(cost).count(), excess.sum::<u64>())
        };
        let Some(nearest) = needs.iter().min_by_key(excess) else {
            return Error::Data("no model of this data can be stored".to_owned());
        };
        let (asked, needed): (Vec<_>, Vec<_>) = (self.exceeded(nearest))
            .map(|(flag, limit, need)| (format!("{flag} {limit}"), format!("{flag} {need}")))
            .unzip();
        let model = match learner {
            Learner::Auto => "model".to_owned(),
            named => format!("{} model", named.name()),
        };
        Error::Budget(format!(
            "no {model} fits {}: the smallest budget that would work is {}",
            asked.join(" "),
            needed.join(" ")
        ))
    }

    /// The flag, the limit and the need of each limit that `cost` exceeds.
    fn exceeded(&self, cost: &Cost) -> impl Iterator<Item = (&'static str, u64, u64)> {
        let limits = [
            ("--flash", self.flash, cost.flash_bytes),
            ("--ram", self.ram, cost.ram_bytes),
            ("--max-instructions", self.max_instructions, cost.max_instructions),
        ];
        limits.into_iter().filter_map(|(flag, limit, need)| {
            limit.filter(|&limit| need > limit).map(|limit| (flag, limit, need))
        })
    }
}

/// Reads a number of bytes: `2048`, `8KiB`, `1.5K`, `2kB`.
///
/// As in linker scripts and data sheets, `K` and `KB` are 1,024 bytes; only `kB` is 1,000.
#[cfg(any(feature = "cli", test))]
fn parse_size(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = &text[digits.len()..];
    let factor = match unit.to_ascii_lowercase().as_str() {
        "" | "b" => Some(1.0),
        _ if unit == "kB" => Some(1000.0),
        "k" | "kb" | "kib" => Some(1024.0),
        "m" | "mb" | "mib" => Some(1024.0 * 1024.0),
        _ => None,
    };
    let number = digits.trim_end().parse::<f64>().ok().filter(|number| *number >= 0.0);
    match (number, factor) {
        (Some(number), Some(factor)) if factor > 1.0 || number.fract() == 0.0 => {
            Ok((number * factor) as u64)
        }
        _ => Err("expected a number of bytes, such as 2048, 8KiB or 1MiB".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_are_read_as_data_sheets_write_them() {
        let sizes = [("2048", 2048), ("8KiB", 8192), ("8 KB", 8192), ("1.5k", 1536), ("2kB", 2000)];
        for (text, bytes) in sizes.into_iter().chain([("1MiB", 1 << 20), ("300B", 300)]) {
            assert_eq!(parse_size(text), Ok(bytes), "{text}");
        }
    }

    #[test]
    fn what_is_not_a_size_is_refused() {
        for text in ["", "KiB", "-1", "1.5", "8 apples", "nan", "inf", "1,5K", "é"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
