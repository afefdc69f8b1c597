//! The work of `scripts/measure-kernels`: fits the figures of every kernel to measured models.
//!
//! A bound is a sum over kernels, so a linear program finds the figures with the least total
//! under which no measured model exceeds its bound.

use std::collections::{BTreeMap, BTreeSet};

use arbusto::cost::{self, Kernel, Usage};
use arbusto::export::Language;
use arbusto_model::Model;
use arbusto_model::window::{MAX_LENGTH, Window};
use arbusto_tests::{Folder, root};
use rayon::prelude::*;

use crate::answers::Case;
use crate::batch::{Batch, DriverRows};
use crate::meter::{self, Measured};
use crate::toolchain::{Core, succeed};
use crate::{centres, signals, simplex, windows};

/// The models that are compiled in one go. The recordings of eight fit the flash of a Cortex-M0.
const BATCH: usize = 8;
/// The factor on each count of instructions, for the models and rows that were not measured.
const SPARE_INSTRUCTIONS: f64 = 1.03;
/// Without this limit, instructions that are paid once could stand in for those of each item, which
/// would fail on models larger than any that was measured.
const MOST_ONCE: f64 = 256.0;
/// The floating-point routines, and an expression in C and in Rust that calls each.
const ROUTINES: [(&str, &str, &str); 4] = [
    ("ADD", "x[0] + x[1]", "x[0] + x[1]"),
    ("MULTIPLY", "x[0] * x[1]", "x[0] * x[1]"),
    ("DIVIDE", "x[0] / x[1]", "x[0] / x[1]"),
    ("CONVERT", "*(const int *)x", "x[0].to_bits() as i32 as f32"),
];

/// One number in the declaration of a kernel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Figure {
    Flash,
    Stack,
    Once,
    Each,
}

type Figures = BTreeMap<(&'static Kernel, Figure), u64>;

/// Figures, each with its factor, whose sum must reach a number.
type Constraint = (Vec<((&'static Kernel, Figure), u64)>, f64);

/// Adds to `figures` those that the constraints name and that it lacks. Each constraint's sum
/// counts in proportion to `weight` of its number.
fn solve(figures: &mut Figures, constraints: &[Constraint], weight: fn(f64) -> f64) {
    let terms = || constraints.iter().flat_map(|(terms, _)| terms);
    let open =
        BTreeSet::from_iter(terms().map(|term| term.0).filter(|key| !figures.contains_key(key)));
    let (open, mut rows) = (Vec::from_iter(open), Vec::new());
    let mut costs = vec![0.0; open.len()];
    for (terms, least) in constraints {
        let (mut row, mut rest) = (vec![0.0; open.len()], *least);
        for &(key, factor) in terms {
            match open.binary_search(&key) {
                Ok(at) => row[at] += factor as f64,
                Err(_) => rest -= (figures[&key] * factor) as f64,
            }
        }
        costs.iter_mut().zip(&row).for_each(|(cost, factor)| *cost += factor * weight(*least));
        rows.push((row, rest));
    }
    for at in (0..open.len()).filter(|&at| open[at].1 == Figure::Once) {
        rows.push(((0..open.len()).map(|other| -f64::from(other == at)).collect(), -MOST_ONCE));
    }
    let values = simplex::minimise(&costs, &rows).into_iter();
    figures.extend(open.into_iter().zip(values.map(|value| (value - 1e-6).ceil() as u64)));
}

/// The constraint that one figure of each kernel of `usages` adds up to `least`.
fn sum_of(usages: &[Usage], figure: Figure, least: u64) -> Constraint {
    let kernels = usages.iter().flat_map(|usage| &usage.kernels);
    (kernels.map(|&(kernel, _)| ((kernel, figure), 1)).collect(), least as f64)
}

/// Measures the builds that take most: those for the Cortex-M0, and for a core with more
/// instructions but no FPU, whose routines GCC links in larger pieces. `bounds` checks the others.
fn exports(cases: &[Case], probabilities: bool) -> Vec<Measured> {
    let measure = |cases: &[Case]| meter::exports(cases, &[Core::M0, Core::M4], probabilities);
    cases.par_chunks(BATCH).flat_map(measure).collect()
}

/// The constraint that `kernels`, each with its items, take at least the `measured` instructions.
fn instructions_of(kernels: &[(&'static Kernel, u64)], measured: u64) -> Constraint {
    let terms = |&(kernel, items)| [((kernel, Figure::Once), 1), ((kernel, Figure::Each), items)];
    (kernels.iter().flat_map(terms).collect(), (measured + 16) as f64 * SPARE_INSTRUCTIONS)
}

/// The kernels of the one push that completes a window, if the model has one. Fitted to whole
/// predictions alone, what the many pushes leave to spare could hide the cost of a feature.
fn last_push(model: Model<'_>) -> Option<Vec<(&'static Kernel, u64)>> {
    let (mut parts, window) = (*model.parts(), *model.window()?);
    // The items of the kernels that store samples are those that grow with the hop.
    parts.window = Some(Window { hop: MAX_LENGTH, ..window });
    let ([own, _], [longer, _]) = (cost::usage(&model), cost::usage(&Model::new(parts).unwrap()));
    // That push computes at most one frame of each axis, and the kernels of frames say so by name.
    let frames = own.kernels.iter().find(|it| it.0.name == "FRAME").map_or(1, |it| it.1);
    let axes = window.spectrum().0.map_or(0, |it| it.axes.len() as u64);
    let once =
        |((kernel, items), (_, more)): ((&'static Kernel, u64), (_, u64))| match items == more {
            true => (kernel, items),
            false if kernel.name.starts_with("FRAME") => (kernel, items / frames * axes),
            false => (kernel, more / u64::from(MAX_LENGTH)),
        };
    Some(own.kernels.into_iter().zip(longer.kernels).map(once).collect())
}

/// Fits the kernels that are new in `cases`, with bytes of flash and of stack to spare for the
/// models that were not measured.
fn fit(figures: &mut Figures, cases: &[Case], [flash, stack]: [u64; 2], routines: &Routines) {
    let with_firmware = |(case, export)| meter::firmware(case, "microbit").max(export);
    let measured: Vec<_> = cases.par_iter().zip(exports(cases, false)).map(with_firmware).collect();
    let (mut bytes, mut instructions) = (Vec::new(), Vec::new());
    for (case, found) in cases.iter().zip(measured) {
        let usage = &cost::usage(&case.file.model())[..1];
        let Usage { kernels, table_bytes, memory_bytes } = &usage[0];
        // Now and then rustc unrolls the loops over a few keys and their reserved values.
        let unrolled = if case.file.model().parts().missing.is_empty() { 0 } else { 32 };
        let code = (found.flash + flash + unrolled).saturating_sub(*table_bytes);
        bytes.push(sum_of(usage, Figure::Flash, code));
        bytes.push(sum_of(usage, Figure::Stack, found.ram + stack - memory_bytes));
        let (terms, mut least) = instructions_of(kernels, found.instructions);
        for &(kernel, calls) in kernels {
            if let Some(&[most, beyond_ordinary]) = routines.get(kernel.name) {
                figures.extend([((kernel, Figure::Once), 0), ((kernel, Figure::Each), most)]);
                // Any call of a routine could have had slower operands.
                least += (calls * beyond_ordinary) as f64;
            }
        }
        instructions.push((terms, least));
        let last = last_push(case.file.model());
        instructions.extend(last.map(|kernels| instructions_of(&kernels, found.longest_call)));
    }
    solve(figures, &bytes, |_| 1.0);
    solve(figures, &instructions, f64::recip);
}

/// Fits the flash that the probabilities add to each of `cases`.
fn fit_probabilities(figures: &mut Figures, cases: &[Case], spare_flash: u64) {
    let measured = exports(cases, true);
    let constraint = |(case, found): (&Case, Measured)| {
        let usages = cost::usage(&case.file.model());
        let tables: u64 = usages.iter().map(|usage| usage.table_bytes).sum();
        sum_of(&usages, Figure::Flash, (found.flash + spare_flash).saturating_sub(tables))
    };
    solve(figures, &Vec::from_iter(cases.iter().zip(measured).map(constraint)), |_| 1.0);
}

/// For each of [`ROUTINES`], the most instructions that it takes on a Cortex-M0, and the most by
/// which that exceeds what it takes on ordinary numbers in the same build.
type Routines = BTreeMap<&'static str, [u64; 2]>;

fn measure_routines() -> Routines {
    let ordinary = [1.7, -1.1, 0.013, 3.3e4, -777.7];
    let edges = [1, 3, 0x7f_ffff, 0x80_0000, 0x80_0001, 0xff_ffff, 0x100_0001, 0x0c00_0001];
    let edges = edges.into_iter().chain([0x1fff_ffff, 0x3400_0001, 0x3f7f_ffff, 0x3f80_0000]);
    let edges = edges.chain([0x3f80_0001, 0x4b00_0001, 0x7f7f_ffff, 0x7fff_ffff]);
    let all: Vec<_> = edges.map(f32::from_bits).chain(ordinary).flat_map(|x| [x, -x]).collect();
    let pairs = |values: &[f32]| {
        let row = |a: f32, b: f32| [a, b].map(f32::to_le_bytes).concat();
        Vec::from_iter(values.iter().flat_map(|&a| values.iter().map(move |&b| row(a, b))))
    };
    let rows = [pairs(&ordinary), pairs(&all)].concat();
    let rows = ROUTINES.map(|_| DriverRows { rows: rows.clone(), calls: 1, ..Default::default() });
    let mut routines = Routines::new();
    for (language, level) in meter::builds(Core::M0) {
        let caller = |(n, (_, c, rust)): (usize, (&str, &str, &str))| match language {
            Language::C => format!("float predict_{n}(const float *x) {{ return {c}; }}"),
            _ => format!(
                "#[no_mangle] extern \"C\" fn predict_{n}(x: &[f32; 2]) -> f32 {{ {rust} }}"
            ),
        };
        let callers = ROUTINES.into_iter().enumerate().map(caller).collect();
        let batch = Batch { folder: Folder::new(), language, callers };
        let files = batch.compile_apart(Core::M0, level, false);
        for (routine, calls) in ROUTINES.iter().zip(meter::calls(&batch, Core::M0, &files, &rows)) {
            let counts = || calls.iter().map(|call| u64::from(call[0]));
            let (most, least) = (counts().max(), counts().take(ordinary.len().pow(2)).min());
            let [known, beyond] = routines.entry(routine.0).or_default();
            *known = most.unwrap().max(*known);
            *beyond = (most.unwrap() - least.unwrap()).max(*beyond);
        }
    }
    routines
}

/// Rewrites the declaration of each kernel.
fn rewrite(figures: &Figures) {
    for kernel in BTreeSet::from_iter(figures.keys().map(|key| key.0)) {
        let [flash, stack, once, each] = [Figure::Flash, Figure::Stack, Figure::Once, Figure::Each]
            .map(|figure| figures.get(&(kernel, figure)).unwrap_or(&0));
        let (path, start) = (root().join(kernel.file), format!(" {}: flash ", kernel.name));
        let text = std::fs::read_to_string(&path).unwrap();
        let (before, rest) = text.split_once(&start).unwrap();
        let after = rest.split_once(';').unwrap().1;
        let line = format!("{start}{flash}, stack {stack}, once {once}, each {each};");
        std::fs::write(path, [before, &line, after].concat()).unwrap();
    }
}

/// Whether a prediction calls a floating-point routine on a core without an FPU.
pub fn uses_floats(case: &Case) -> bool {
    let [prediction, _] = cost::usage(&case.file.model());
    prediction.kernels.iter().any(|(kernel, _)| ROUTINES.iter().any(|it| it.0 == kernel.name))
}

/// Picks models until each kernel of the prediction (0) or of the probabilities (1) is in `quota`
/// of them.
fn covering(cases: impl Iterator<Item = Case>, function: usize, quota: usize) -> Vec<Case> {
    let mut counts = BTreeMap::<_, usize>::new();
    let is_wanted = |case: &Case| {
        let usage = &cost::usage(&case.file.model())[function];
        let kernels = || usage.kernels.iter().map(|entry| entry.0);
        let wanted = kernels().any(|kernel| counts.get(kernel).unwrap_or(&0) < &quota);
        kernels().filter(|_| wanted).for_each(|kernel| *counts.entry(kernel).or_default() += 1);
        wanted
    };
    cases.filter(is_wanted).collect()
}

/// The models that are measured: without floats, with floats, with a window, with centres, and
/// for their probabilities.
fn samples() -> [Vec<Case>; 5] {
    let cases = || meter::slow_cases(0).take(4000);
    let mut floats = covering(cases().filter(uses_floats), 0, 10);
    floats.extend([2, 5].into_iter().flat_map(meter::polynomials));
    // The routines are measured on their own on the numbers that slow them down.
    let is_ordinary = |value: &f32| *value == 0.0 || (1e-9..1e9).contains(&value.abs());
    floats.iter_mut().for_each(|case| case.rows.retain(|row| row.iter().all(is_ordinary)));
    let integers = covering(cases().filter(|case| !uses_floats(case)), 0, 26);
    let centres =
        centres::slow_cases(0).take(64).chain(centres::with_reserved(1).take(4)).collect();
    // Only a window of a few samples shows what a prediction costs whatever its length.
    let mut windows = windows::cases(1, 96);
    windows.extend(crate::events::cases().into_iter().take(1));
    [integers, floats, windows, centres, covering(cases(), 1, 4)]
}

/// The measured models with shapes or a spectrum.
fn signals() -> Vec<Case> {
    signals::cases(3, 96)
}

/// Each fit keeps the figures of those before it, so a model pays nothing for what it lacks.
#[test]
#[ignore = "takes minutes and rewrites source files; scripts/measure-kernels runs it"]
fn measure_kernels() {
    let [integers, floats, windows, centres, probabilities] = samples();
    let (mut figures, routines) = (Figures::new(), measure_routines());
    // The more code there is, the more compilers vary it with a model's constants.
    for (cases, spare) in [(integers, [24, 8]), (floats, [96, 16]), (windows, [144, 40])] {
        fit(&mut figures, &cases, spare, &routines);
    }
    fit(&mut figures, &centres, [48, 16], &routines);
    fit(&mut figures, &signals(), [144, 40], &routines);
    fit_probabilities(&mut figures, &probabilities, 512);
    rewrite(&figures);
}

#[test]
fn the_script_measures_every_kernel_that_a_stage_declares() {
    let samples = samples();
    let signals = signals();
    let usages =
        samples.iter().flatten().chain(&signals).flat_map(|case| cost::usage(&case.file.model()));
    let kernels = usages.flat_map(|usage| usage.kernels).map(|entry| entry.0);
    let measured = BTreeSet::from_iter(kernels.map(|it| format!("{} {}", it.file, it.name)));
    let mut search = std::process::Command::new("grep");
    search.args(["-rEo", "[A-Z_0-9]+: flash [0-9]", "host-trainer/src/stage"]).current_dir(root());
    let name = |line: &str| line.split(':').take(2).collect::<Vec<_>>().join(" ");
    assert_eq!(BTreeSet::from_iter(succeed(&mut search).lines().map(name)), measured);
}
