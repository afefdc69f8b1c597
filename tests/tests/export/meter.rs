//! Measures what models take in size exports and in the firmware.

use arbusto::cost;
use arbusto::export::{Language, Optimize};
use arbusto_model::InputType;
use arbusto_tests::{Folder, csv};

use crate::answers::{Case, wild_rows};
use crate::batch::{Batch, DriverRows};
use crate::layouts::{Layouts, named};
use crate::toolchain::{Core, run};

/// What a prediction takes in one build, or the most that it takes in several.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measured {
    pub flash: u64,
    /// Its stack, with its scratch memory and state.
    pub ram: u64,
    pub instructions: u64,
    /// In an export with a window, the instructions of the push that completes it.
    pub longest_call: u64,
}

impl Measured {
    pub fn max(self, other: Self) -> Self {
        Self {
            flash: self.flash.max(other.flash),
            ram: self.ram.max(other.ram),
            instructions: self.instructions.max(other.instructions),
            longest_call: self.longest_call.max(other.longest_call),
        }
    }
}

/// Small models of every layout, with rows that take the long ways through them.
pub fn slow_cases(seed: u64) -> impl Iterator<Item = Case> {
    let mut layouts = Layouts::slowest(seed);
    let files = std::iter::repeat_with(move || layouts.model());
    files.filter(|file| file.device_bytes().len() < 6000).map(|file| {
        // In a row of equal values, all keys and all nodes take the same branch.
        let values: &[f32] = match file.model().input() {
            InputType::U8 => &[0.0, 3.0, 255.0],
            InputType::I16 => &[0.0, 3.0, -32768.0, 32767.0],
            InputType::F32 => &[0.0, 3.3, -3.3, 1e30, -1e30, 1e-45, -1e-45, f32::NAN],
        };
        let equal = values.iter().map(|&value| vec![value; file.model().columns()]);
        Case { rows: equal.chain(wild_rows(&file, 8)).collect(), file }
    })
}

/// Trained polynomials in floating point, one for each type of input. GCC's code for them is larger
/// than for random layouts with the same kernels.
pub fn polynomials(columns: usize) -> [Case; 3] {
    let folder = Folder::new();
    let value = |at: usize, column: usize| ((at + 3) * (at + 11 * column + 7) % 199) as f32;
    let row = |at| Vec::from_iter((0..columns).map(|column| value(at, column)));
    let line = |at| {
        let cells: String = row(at).iter().map(|value| format!("{value},")).collect();
        format!("{cells}{}", value(at, 0) * value(at, 1) / 7.0)
    };
    let names: String = (0..columns).map(|column| format!("x{column},")).collect();
    folder.write("rows.csv", csv(&(names + "label"), 90, line));
    ["u8", "i16", "f32"].map(|input| Case {
        file: folder.fit(&format!("rows.csv --model linear --degree 2 --input {input}")),
        rows: (0..8).map(row).collect(),
    })
}

/// The languages and the levels of optimisation for which the bounds hold on a core.
pub fn builds(core: Core) -> impl Iterator<Item = (Language, char)> {
    let rust = core.target().map(|_| [(Language::Rust, 's'), (Language::Rust, 'z')]);
    [(Language::C, 's')].into_iter().chain(rust.into_iter().flatten())
}

/// For each model and row, the instructions of all calls and of the longest, and the bytes of stack.
pub fn calls(
    batch: &Batch,
    core: Core,
    files: &[String],
    rows: &[DriverRows],
) -> Vec<Vec<[u32; 3]>> {
    let mut files = files.to_vec();
    files.dedup();
    let words = batch.drive(core, &format!("-DMETER {}", files.join(" ")), rows);
    let mut pairs = words.as_chunks().0.iter().copied();
    rows.iter().map(|model| pairs.by_ref().take(model.rows.len()).collect()).collect()
}

/// The most that each size export takes in any build for `cores`. With `probabilities` the
/// program has them too, and only its flash is measured.
pub fn exports(cases: &[Case], cores: &[Core], probabilities: bool) -> Vec<Measured> {
    let batch =
        |language| Batch::new(cases.iter().map(|case| &case.file), language, Optimize::Size);
    let batches = [Language::C, Language::Rust].map(batch);
    let rows: Vec<_> = cases.iter().map(Case::driver_rows).collect();
    let mut most = vec![Measured::default(); cases.len()];
    for &core in cores {
        for (language, level) in builds(core) {
            let batch = batches.iter().find(|batch| batch.language == language).unwrap();
            let files = batch.compile_apart(core, level, probabilities);
            let calls = if probabilities { vec![] } else { calls(batch, core, &files, &rows) };
            for (n, case) in cases.iter().enumerate() {
                let also =
                    if probabilities { format!("-Wl,-u,details_{n}") } else { String::new() };
                core.link(&batch.folder, &format!("{also} {}", files[n]), &format!("predict_{n}"));
                let sizes = run(&batch.folder, "arm-none-eabi-size program");
                let flash = sizes.split_whitespace().find_map(|word| word.parse().ok()).unwrap();
                let state = case.file.model().window().map_or(0, |window| 2 * window.state_len());
                let each = calls.get(n).into_iter().flatten();
                let [instructions, longest_call, stack] =
                    [0, 1, 2].map(|at| each.clone().map(|call| call[at].into()).max().unwrap_or(0));
                let found =
                    Measured { flash, ram: stack + state as u64, instructions, longest_call };
                most[n] = most[n].max(found);
            }
        }
    }
    most
}

/// What a model takes in the firmware of an emulated board. Its flash does not depend on the model.
pub fn firmware(case: &Case, board: &str) -> Measured {
    let (folder, file) = (Folder::new(), named(case.file.device_bytes().to_vec()));
    file.save(folder.path("model.arb")).unwrap();
    let names: Vec<_> = file.about().columns.iter().map(|column| &column.name[..]).collect();
    // For a model with a window each row is a recording, and so a file.
    let per_file = if file.model().window().is_some() { 1 } else { case.rows.len() };
    let mut command = format!("run --board {board} model.arb");
    for (n, rows) in case.rows.chunks(per_file).enumerate() {
        let cell =
            |value: &f32| if value.is_infinite() { "0".into() } else { format!("{value:e}") };
        let lines = Vec::from_iter(rows.iter().flat_map(|row| row.chunks(names.len())));
        let line = |at: usize| Vec::from_iter(lines[at].iter().map(cell)).join(",");
        folder.write(&format!("{n}.csv"), csv(&names.join(","), lines.len(), line));
        command += &format!(" {n}.csv");
    }
    let run = folder.json(&command);
    let [instructions, stack] =
        ["instructions_max", "stack_bytes"].map(|key| run[key].as_u64().unwrap());
    let ram = stack + cost::usage(&file.model())[0].memory_bytes;
    Measured { ram, instructions, ..Measured::default() }
}
