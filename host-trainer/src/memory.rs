//! Refuses work that cannot fit into memory, since a failed allocation ends the process without advice.

use std::fs::read_to_string;

use crate::error::{Error, Result};

/// A smaller need is not worth reading the system's files for.
const NEGLIGIBLE: u64 = 16 << 20;

/// What to do about a table that is too large.
pub const FEWER_CELLS: &str = "train on a sample of the rows, or on fewer columns with --features";

/// Fails if the process cannot have so many more `bytes` for the `task`, and then gives `advice`.
///
/// Only Linux tells the limits, so elsewhere this never fails.
pub fn require(bytes: u64, task: &str, advice: &str) -> Result<()> {
    let Some((used, limit)) = (bytes > NEGLIGIBLE).then(tightest_limit).flatten() else {
        return Ok(());
    };
    if used + bytes <= limit {
        return Ok(());
    }
    Err(Error::Data(format!(
        "{task} needs at least {} MiB of memory, and the limit here is {} MiB: {advice}",
        (used + bytes) >> 20,
        limit >> 20
    )))
}

/// The bytes in use and the most that are allowed, for the limit that leaves least: the machine's,
/// a container's, or those of `ulimit`.
fn tightest_limit() -> Option<(u64, u64)> {
    let read = |path| read_to_string(path).unwrap_or_default();
    let [status, machine, limits, container] =
        ["/proc/self/status", "/proc/meminfo", "/proc/self/limits", "/sys/fs/cgroup/memory.max"]
            .map(read);
    let kibibytes = |text, name| Some(number_after(text, name)? << 10);
    let (resident, swap) = (kibibytes(&status, "VmRSS:"), kibibytes(&machine, "SwapTotal:")?);
    let pairs = [
        resident.zip(kibibytes(&machine, "MemTotal:").map(|total| total + swap)),
        resident.zip(number_after(&container, "").map(|most| most + swap)),
        kibibytes(&status, "VmSize:").zip(number_after(&limits, "Max address space")),
        kibibytes(&status, "VmData:").zip(number_after(&limits, "Max data size")),
    ];
    pairs.into_iter().flatten().min_by_key(|&(used, limit)| limit.saturating_sub(used))
}

/// The number that follows `name` at the start of a line. There is none where a word says "unlimited".
fn number_after(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}
