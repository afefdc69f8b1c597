//! What the end-to-end tests share: the command, a folder to run it in, and the bundled data.

pub mod pitfalls;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use arbusto::ModelFile;

/// The root of the repository.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ has a parent").to_owned()
}

/// The path of a bundled data file.
pub fn data(name: &str) -> PathBuf {
    root().join("data").join(name)
}

/// The path of each sample model in a format `version`, and that of some rows for it.
pub fn sample_models(version: u16) -> Vec<(PathBuf, PathBuf)> {
    let paths = root()
        .join(format!("tests/format-{version}"))
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path());
    let with_rows = |model: PathBuf| {
        let (rows, _) = model.file_name()?.to_str()?.strip_suffix(".arb")?.split_once('-')?;
        Some((model.clone(), model.with_file_name(format!("{rows}.csv"))))
    };
    let models: Vec<_> = paths.filter_map(with_rows).collect();
    assert!(!models.is_empty());
    models
}

/// The numbers in `tests/reference/NAME.json`.
pub fn reference(name: &str) -> serde_json::Value {
    let path = root().join(format!("tests/reference/{name}.json"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// A CSV file: the header, and the line that `line` gives for each number below `rows`.
pub fn csv(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

/// A WAV file whose samples of `bits` bits are `data`. The `format` is 1 for PCM and 3 for floats.
pub fn wav(format: u16, channels: u16, hertz: u32, bits: u16, data: &[u8]) -> Vec<u8> {
    let (frame, length) = (channels * bits / 8, data.len() as u32);
    let pair = |low: u16, high: u16| u32::from(low) | u32::from(high) << 16;
    let fields = [16, pair(format, channels), hertz, hertz * u32::from(frame), pair(frame, bits)];
    let fields = fields.map(u32::to_le_bytes).concat();
    [
        b"RIFF",
        &(36 + length).to_le_bytes()[..],
        b"WAVEfmt ",
        &fields,
        b"data",
        &length.to_le_bytes(),
        data,
    ]
    .concat()
}

/// How many random models to try: `usual`, unless `ARBUSTO_TEST_MODELS` gives another number.
pub fn model_count(usual: usize) -> usize {
    std::env::var("ARBUSTO_TEST_MODELS").map_or(usual, |count| count.parse().unwrap())
}

/// The `arbusto` command that Cargo has built beside the running test.
pub fn binary() -> PathBuf {
    let test = std::env::current_exe().expect("the test has a path");
    test.ancestors().nth(2).expect("tests are in target/PROFILE/deps").join("arbusto-under-test")
}

/// A temporary folder to run commands in. The bundled data is there as `data/`.
///
/// A command is one string, split at spaces; use [`Folder::command`] for words with spaces.
pub struct Folder(tempfile::TempDir);

impl Default for Folder {
    fn default() -> Self {
        Self::new()
    }
}

impl Folder {
    /// Makes the folder.
    pub fn new() -> Self {
        Self::within(std::env::temp_dir())
    }

    /// Makes the folder inside `parent`.
    pub fn within(parent: impl AsRef<Path>) -> Self {
        let folder = tempfile::tempdir_in(parent).expect("a temporary folder");
        std::os::unix::fs::symlink(root().join("data"), folder.path().join("data")).unwrap();
        Self(folder)
    }

    /// The path of a file in it.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Reads a file.
    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// `arbusto` with these arguments, ready to be given more.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Runs a command that must end with `status`. Returns standard output and standard error.
    #[track_caller]
    pub fn expect(&self, status: i32, arguments: &str) -> (String, String) {
        let Output { status: found, stdout, stderr } = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(found.code(), Some(status), "arbusto {arguments}\n{stdout}\n{stderr}");
        (stdout, stderr)
    }

    /// Runs a command that must succeed. Returns standard output.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        self.expect(0, arguments).0
    }

    /// Runs a command with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json"))).expect("one JSON object")
    }

    /// Trains `m.arb`, and opens it.
    #[track_caller]
    pub fn train(&self, arguments: &str) -> ModelFile {
        self.ok(&format!("train {arguments} -o m.arb"));
        ModelFile::open(self.path("m.arb")).unwrap()
    }

    /// [`Folder::train`] without the time for a validation score.
    #[track_caller]
    pub fn fit(&self, arguments: &str) -> ModelFile {
        self.train(&format!("{arguments} --validate none"))
    }

    /// Trains on one thread and on eight, which must give the same bytes.
    #[track_caller]
    pub fn train_on_any_threads(&self, arguments: &str) -> ModelFile {
        let [one, eight] =
            [1, 8].map(|count| self.train(&format!("{arguments} --threads {count}")));
        assert!(one.to_bytes().unwrap() == eight.to_bytes().unwrap(), "{arguments}");
        one
    }

    /// One of the scores of `m.arb` on a file.
    #[track_caller]
    pub fn score(&self, file: &str, key: &str) -> f64 {
        self.json(&format!("evaluate m.arb {file}"))[key].as_f64().expect(key)
    }

    /// Runs a command that must fail with status 1. Returns standard error.
    #[track_caller]
    pub fn fails(&self, arguments: &str) -> String {
        self.expect(1, arguments).1
    }
}
