//! Output files, which appear whole or not at all, and text that is safe in a spreadsheet.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use arbusto_model::file::MAGIC;
use same_file::Handle;

use crate::error::{Error, Result};

/// Replaces the file at `path` by `bytes`, whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |out| out.write_all(bytes).map_err(Error::Output))
}

/// Replaces the file at `path` by what `fill` writes, unless it fails.
///
/// A link keeps pointing at the file, which keeps its permissions. Standard output (`-` or
/// `/dev/stdout`), a device and a pipe cannot be replaced, and are written to directly. `fill`
/// reports a failed write as [`Error::Output`].
pub fn write_with<T>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let old = fs::metadata(path).ok();
    let regular = old.as_ref().is_none_or(fs::Metadata::is_file);
    if is_standard_output(path) {
        return buffered(io::stdout().lock(), fill);
    }
    let named = |error| match error {
        Error::Output(source) if source.kind() != io::ErrorKind::BrokenPipe => {
            Error::io(path)(source)
        }
        other => other,
    };
    // Opening an existing file also refuses one that is write-protected.
    let existing = old.as_ref().map(|_| File::options().append(true).open(path));
    let existing = existing.transpose().map_err(Error::io(path))?;
    if let Some(file) = existing.filter(|_| !regular || path.starts_with("/dev/fd")) {
        return buffered(file, fill).map_err(named);
    }
    let target = behind_links(path);
    let folder =
        target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // The draft has no name until it is whole, so a process that is stopped leaves nothing behind.
    let mut draft = tempfile::tempfile_in(folder).map_err(Error::io(path))?;
    let value = buffered(&mut draft, fill).map_err(named)?;
    let mut publish = || {
        draft.sync_data()?;
        let whole = tempfile::Builder::new()
            .prefix(".arbusto-")
            .make_in(folder, |name| give_name(&mut draft, name))?;
        old.iter().try_for_each(|old| fs::set_permissions(whole.path(), old.permissions()))?;
        Ok(whole.persist(&target)?)
    };
    publish().map_err(Error::io(path))?;
    Ok(value)
}

/// Makes a new file at `path` with what a nameless `file` holds. The umask decides its permissions.
fn give_name(file: &mut File, path: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        let own = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
        if linkat(CWD, own, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(());
        }
    }
    let mut copy = File::create_new(path)?;
    let copied =
        file.rewind().and_then(|()| io::copy(file, &mut copy)).and_then(|_| copy.sync_data());
    copied.inspect_err(|_| drop(fs::remove_file(path)))
}

/// As [`check`], for a model. It takes the place of no other kind of file, since `-o *.csv` or a
/// forgotten name would otherwise cost a recording.
pub fn check_model(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    refuse_standard_output(output)?;
    check(output, inputs)?;
    let mut start = Vec::new();
    if output.is_file() {
        File::open(output)
            .and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start))
            .map_err(Error::io(output))?;
    }
    if start.is_empty() || start == MAGIC {
        return Ok(());
    }
    Err(Error::Data(format!(
        "{}: this file is not a model, so it is not replaced; give -o another name, or delete it",
        output.display()
    )))
}

/// Refuses to save a file where a command prints its results.
pub fn refuse_standard_output(path: &Path) -> Result<()> {
    if is_standard_output(path) {
        return Err(Error::Options("-o needs a file: standard output takes the results".into()));
    }
    Ok(())
}

fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"].map(Path::new).contains(&path)
}

fn buffered<T>(out: impl Write, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let mut out = BufWriter::new(out);
    let value = fill(&mut out)?;
    out.flush().map_err(Error::Output)?;
    Ok(value)
}

/// Where `path` leads, even if no file is there yet.
fn behind_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MOST_LINKS).last().unwrap_or_default()
}

/// Refuses an output that is one of the inputs under any name, or that has no folder to go in.
/// Call it before the work starts. The input `-` is standard input.
pub fn check(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let refuse = |cause: &str| Err(Error::Data(format!("{}: {cause}", output.display())));
    if output.is_dir() {
        return refuse("this is a folder; give -o the name of a file");
    }
    if output.parent().is_some_and(|folder| folder != Path::new("") && !folder.is_dir()) {
        return refuse("its folder does not exist");
    }
    // Opening a pipe, as a handle does, would wait for its other end.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some(written) = handle(output) else { return Ok(()) };
    for input in inputs {
        let input = input.as_ref();
        let read = if input == Path::new("-") { Handle::stdin().ok() } else { handle(input) };
        if read.as_ref() == Some(&written) {
            return refuse("this is an input of the command; give -o another name");
        }
    }
    Ok(())
}

/// `text` as a cell of a CSV file, which a spreadsheet will not run and which reads back as `text`.
pub fn csv_cell(text: &str) -> Cow<'_, str> {
    let mut cell = Cow::from(text);
    if needs_guard(text) {
        cell = format!("'{text}").into();
    }
    if cell.starts_with('#') || cell.contains([',', ';', '"', '\t', '\r', '\n']) {
        cell = format!("\"{}\"", cell.replace('"', "\"\"")).into();
    }
    cell
}

/// Whether a spreadsheet could take `text` for a formula, or `text` looks like a guarded one.
pub(crate) fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let number = bare.parse::<f64>().is_ok_and(f64::is_finite);
    // A sign on its own, which often names a class, cannot compute anything.
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !number && bare.len() > 1
}
