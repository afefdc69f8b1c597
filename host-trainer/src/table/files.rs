//! The files that the DATA arguments stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::text::{counted, listed};
use crate::{Error, Progress, Result};

/// Files that are kept beside recordings, by how their names start and end.
const OTHER_NAMES: [&str; 6] = ["readme", "license", "licence", "thumbs.db", "desktop.ini", "~$"];
const OTHER_EXTENSIONS: [&str; 17] = [
    "arb", "md", "pdf", "html", "docx", "png", "jpg", "jpeg", "svg", "mp4", "py", "ipynb", "ino",
    "h", "onnx", "labels", "names",
];

/// The files of `data`, in the order in which they are read. A folder gives all its recordings in
/// sorted order, and so does a pattern such as `logs/*.csv`; `-` is standard input.
pub fn files(data: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    Listing::of(data).map(|listing| listing.files)
}

/// The files of some DATA arguments.
#[derive(Default)]
pub struct Listing {
    /// There is at least one.
    pub files: Vec<PathBuf>,
    /// How many folders lie between a file and the folder that was given, for any file.
    pub depths: HashSet<usize>,
    /// The files in folders that are no recordings.
    others: Vec<PathBuf>,
}

impl Listing {
    pub fn of(data: &[impl AsRef<Path>]) -> Result<Self> {
        let mut listing = Self::default();
        for path in data.iter().map(AsRef::as_ref) {
            let count = listing.files.len();
            match path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists()) {
                Some(pattern) => listing.add_matches(pattern)?,
                None => listing.add(path)?,
            }
            if listing.files.len() == count {
                return Err(Error::Data(format!("{}: there is no file to read", path.display())));
            }
        }
        if listing.files.is_empty() {
            return Err(Error::Options("there is no file to read".to_owned()));
        }
        Ok(listing)
    }

    /// Tells of the files that are passed over.
    pub fn report(&self, progress: &dyn Progress) {
        if !self.others.is_empty() {
            let names = listed(self.others.iter().map(|path| path.to_string_lossy()));
            progress.note(&format!(
                "passed over {} of other kinds: {names}",
                counted(self.others.len() as u64, "file")
            ));
        }
    }

    /// The number of different folders that hold the files, and of different folders above those.
    pub fn folders(&self) -> [usize; 2] {
        [1, 2].map(|up| {
            self.files.iter().map(|file| file.ancestors().nth(up)).collect::<HashSet<_>>().len()
        })
    }

    /// Whether a file lies in a folder with one of these names.
    pub fn has_folder(&self, names: [&str; 2]) -> bool {
        let mut folders = self.files.iter().filter_map(|file| file.parent()?.file_name());
        folders.any(|folder| names.iter().any(|name| folder.eq_ignore_ascii_case(name)))
    }

    fn add_matches(&mut self, pattern: &str) -> Result<()> {
        let options =
            glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let refuse = |error: &dyn std::error::Error| Error::Data(format!("{pattern}: {error}"));
        let mut matches = glob::glob_with(pattern, options).map_err(|error| refuse(&error))?;
        // `**` finds the files in a folder by itself.
        matches.try_for_each(|path| match path.map_err(|error| refuse(&error))? {
            folder if pattern.contains("**") && folder.is_dir() => Ok(()),
            path => self.add(&path),
        })
    }

    fn add(&mut self, path: &Path) -> Result<()> {
        if path == Path::new("-") || !path.is_dir() {
            self.files.push(path.to_owned());
            return Ok(());
        }
        let name = |entry: &walkdir::DirEntry| entry.file_name().to_string_lossy().to_lowercase();
        let walk =
            WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        for entry in
            walk.filter_entry(|entry| !name(entry).starts_with('.') && name(entry) != "__macosx")
        {
            let entry = entry.map_err(|error| Error::Data(error.to_string()))?;
            if !entry.file_type().is_file() {
                continue;
            }
            let name = name(&entry);
            let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
            if OTHER_NAMES.iter().any(|start| name.starts_with(start))
                || OTHER_EXTENSIONS.contains(&extension)
            {
                self.others.push(entry.into_path());
            } else {
                self.depths.insert(entry.depth() - 1);
                self.files.push(entry.into_path());
            }
        }
        Ok(())
    }
}
