//! `flash_bytes` against linked programs, and the measurement that it rests on.

use std::collections::{BTreeMap, HashSet};

use arbusto::ModelFile;
use arbusto::cost::Cost;
use arbusto::cost::flash::{KernelSizes, Sizes, kernels, probability_kernel, table_bytes};
use arbusto::export::{Language, Optimize};
use arbusto_tests::root;

use crate::layouts::Layouts;
use crate::toolchain::{Batch, Core};

const SIZES_FILE: &str = "host-trainer/src/cost/kernel_sizes.txt";

/// The flash of each model in each build; for Rust, at the worse of the two levels for size.
pub fn linked(files: &[ModelFile], probabilities: bool) -> Vec<Sizes> {
    let mut sizes = vec![Sizes::default(); files.len()];
    for (first, language, levels) in [(0, Language::C, "s"), (2, Language::Rust, "sz")] {
        let batch = Batch::new(files, language, Optimize::Size);
        for (build, core) in [(first, Core::M0), (first + 1, Core::M4F)] {
            for level in levels.chars() {
                for (sizes, flash) in sizes.iter_mut().zip(batch.flash(core, level, probabilities))
                {
                    sizes[build] = sizes[build].max(flash);
                }
            }
        }
    }
    sizes
}

fn models(seed: u64) -> impl Iterator<Item = ModelFile> {
    let mut layouts = Layouts::new(seed);
    std::iter::repeat_with(move || layouts.model())
        .filter(|file| file.device_bytes().len() < 30_000)
}

#[test]
fn no_linked_program_exceeds_the_bound() {
    let count = arbusto_tests::model_count(16);
    let files: Vec<_> = models(2).take(count).collect();
    let (alone, together) = (linked(&files, false), linked(&files[..count / 4], true));
    let (mut faults, mut spares) = (Vec::new(), Vec::new());
    for (at, file) in files.iter().enumerate() {
        let (cost, names) = (Cost::of(&file.model()), kernels(file.model().parts()));
        let spare = cost.flash_bytes as i64 - *alone[at].iter().max().unwrap() as i64;
        let both = cost.flash_bytes + cost.probability_flash_bytes;
        let with_probabilities = together.get(at).map_or(0, |sizes| *sizes.iter().max().unwrap());
        println!("{spare} bytes to spare: {names:?}");
        spares.extend((names.len() == 1).then_some(spare));
        if spare < 0 || with_probabilities > both {
            faults.push(format!("{names:?} {cost:?} {:?} {with_probabilities}", alone[at]));
        }
    }
    assert!(faults.is_empty(), "run scripts/measure-kernels:\n{}", faults.join("\n"));
    spares.sort_unstable();
    assert!(spares[spares.len() / 2] <= 128, "too loose; run scripts/measure-kernels: {spares:?}");
}

#[test]
fn every_kernel_has_been_measured() {
    let text = std::fs::read_to_string(root().join(SIZES_FILE)).unwrap();
    let measured: HashSet<_> = text.lines().filter_map(|line| line.split(':').next()).collect();
    for file in models(3).take(3000) {
        let parts = *file.model().parts();
        for name in kernels(&parts).into_iter().chain(probability_kernel(&parts)) {
            assert!(measured.contains(name.as_str()), "run scripts/measure-kernels for {name}");
        }
    }
}

/// Up to `quota` models for each name that `group` gives.
fn probes(group: impl Fn(&ModelFile) -> Option<(String, usize)>) -> Vec<ModelFile> {
    let mut taken = BTreeMap::<String, usize>::new();
    let mut wanted = |file: &ModelFile| {
        group(file).is_some_and(|(name, quota)| {
            let count = taken.entry(name).or_default();
            *count += 1;
            *count <= quota
        })
    };
    models(0).take(30_000).filter(&mut wanted).collect()
}

/// Goes from the plainest models to the richest, and lets the last kernel of each grow by
/// whatever the sizes so far leave unexplained.
#[test]
#[ignore = "takes minutes and rewrites a source file; scripts/measure-kernels runs it"]
fn measure_kernels() {
    let mut sizes = KernelSizes::default();
    let grow = |sizes: &mut KernelSizes, name, tables: u64, known: Sizes, found: Sizes| {
        let size = sizes.0.entry(name).or_default();
        (0..4).for_each(|build| size[build] += found[build].saturating_sub(tables + known[build]));
    };
    let mut files = probes(|file| match &kernels(file.model().parts())[..] {
        [first] => Some((first.clone(), 3)),
        [_, last] => Some((last.clone(), if last.starts_with("confidence") { 3 } else { 8 })),
        _ => Some(("several".to_owned(), 30)),
    });
    files.sort_by_cached_key(|file| kernels(file.model().parts()).len());
    for (file, found) in files.iter().zip(files.chunks(32).flat_map(|files| linked(files, false))) {
        let parts = *file.model().parts();
        let (name, known) = (kernels(&parts).pop().unwrap(), sizes.code(&parts));
        grow(&mut sizes, name, table_bytes(&parts)[0], known, found);
    }
    let files = probes(|file| Some((probability_kernel(file.model().parts())?, 3)));
    for (file, found) in files.iter().zip(files.chunks(32).flat_map(|files| linked(files, true))) {
        let parts = *file.model().parts();
        let (name, known) = (probability_kernel(&parts), sizes.code_with_probabilities(&parts));
        grow(&mut sizes, name.unwrap(), table_bytes(&parts).iter().sum(), known, found);
    }
    let line = |(name, [a, b, c, d]): (&String, &Sizes)| format!("{name}: {a} {b} {c} {d}\n");
    let lines: String = BTreeMap::from_iter(&sizes.0).into_iter().map(line).collect();
    let head =
        "# Written by scripts/measure-kernels. Bytes in C (M0, M4F) and in Rust (M0, M4F).\n";
    std::fs::write(root().join(SIZES_FILE), head.to_owned() + &lines).unwrap();
}
