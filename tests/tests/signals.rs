//! Training on gestures, vibration and sound, whose features see order and frequency.

use std::f64::consts::TAU;

use arbusto::ModelFile;
use arbusto::cost::Cost;
use arbusto_tests::{Folder, csv, wav};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Writes `count` recordings of `length` samples. `line` is given the recording, the sample, a
/// number from 0 to 1 that is the recording's own, and noise from -1 to 1.
fn recordings(
    (folder, name): (&Folder, &str),
    header: &str,
    [count, length]: [usize; 2],
    line: impl Fn(usize, f64, f64, f64) -> String,
) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(name.len() as u64);
    let own = Vec::from_iter((0..count).map(|_| rng.random::<f64>()));
    let noise = Vec::from_iter((0..count * length).map(|_| rng.random_range(-1.0..1.0)));
    let line = |at| {
        format!(
            "{},{}",
            at / length,
            line(at / length, (at % length) as f64, own[at / length], noise[at])
        )
    };
    folder.write(name, csv(&format!("recording,{header}"), count * length, line));
}

fn score(folder: &Folder, arguments: &str, key: &str) -> f64 {
    folder.json(arguments)[key].as_f64().unwrap()
}

#[test]
fn a_circle_is_told_from_its_reverse_by_the_same_bytes_on_any_number_of_threads() {
    let folder = Folder::new();
    let circle = |take: usize, at: f64, phase: f64, noise: f64| {
        let angle = TAU * (phase + [at, -at][take % 2] / 32.0);
        format!(
            "{:.3},{:.3},{}",
            angle.cos() + 0.2 * noise,
            angle.sin(),
            ["left", "right"][take % 2]
        )
    };
    for name in ["train.csv", "test.csv"] {
        recordings((&folder, name), "x,y,label", [60, 32], circle);
    }
    let train = "train.csv --recording recording --window 32 --flash 2KiB";
    let file = folder.fit(&format!("{train} --threads 1"));
    assert_eq!(file, folder.fit(&format!("{train} --threads 3")));
    assert!(Cost::of(&file.model()).flash_bytes <= 2048);
    assert!(score(&folder, "evaluate m.arb test.csv", "accuracy") > 0.95);
    folder.ok(&format!("train {train} --sample-rate 50 -o m.arb"));
    assert!(folder.ok("inspect m.arb").contains("@0ms"));

    // No shape is selected for an out-of-bag score, since it would have seen every label.
    folder.train("train.csv --recording recording --window 32 --hop 32 --trees 20 --validate oob");
    assert!(!folder.ok("inspect m.arb").contains("shapes"));
}

#[test]
fn close_tones_are_told_apart_and_a_pitch_is_measured() {
    let folder = Folder::new();
    let tone = |hertz: f64, at: f64, noise: f64| {
        (300.0 * (TAU * hertz * at / 4000.0).sin() + 900.0 * noise) as i16
    };
    let options = "--recording recording --window 2048 --sample-rate 4000 --flash 5KiB --ram 3KiB";
    for name in ["train.csv", "test.csv"] {
        recordings((&folder, name), "a,label", [30, 2048], |take, at, _, noise| {
            format!("{},{}", tone([700.0, 740.0][take % 2], at, noise), ["good", "worn"][take % 2])
        });
    }
    folder.fit(&format!("train.csv {options}"));
    assert_eq!(score(&folder, "evaluate m.arb test.csv", "accuracy"), 1.0);
    for name in ["train.csv", "test.csv"] {
        recordings((&folder, name), "a,label", [80, 2048], |_, at, own, noise| {
            format!("{},{:.2}", tone(700.0 + 60.0 * own, at, noise), 700.0 + 60.0 * own)
        });
    }
    folder.fit(&format!("train.csv {options}"));
    assert!(score(&folder, "evaluate m.arb test.csv", "r2") > 0.9);
}

#[test]
fn features_that_fit_the_labels_by_chance_do_not_flatter_the_score() {
    let folder = Folder::new();
    recordings((&folder, "noise.csv"), "x,label", [120, 40], |take, _, _, noise| {
        format!("{noise:.3},{}", ["a", "b"][take % 2])
    });
    for options in ["--flash 4KiB", "--model logistic"] {
        let train = format!("train noise.csv --recording recording --window 40 {options} -o m.arb");
        assert!(score(&folder, &train, "validation_score") < 0.64, "{options}");
    }
}

#[test]
fn a_level_that_belongs_to_the_sensor_is_not_used() {
    let folder = Folder::new();
    // Each of ten sensors has one class and an offset of its own. The offsets of most sensors
    // happen to go with their class, and in the test they all go against it.
    for (name, offsets) in [
        ("train.csv", [0, 900, 100, 800, 200, 700, 50, 850, 3000, -2000]),
        ("test.csv", [900, 0, 900, 0, 900, 0, 900, 0, 900, 0]),
    ] {
        recordings((&folder, name), "sensor,x,label", [100, 32], |take, at, phase, noise| {
            let wave = 30.0 * (TAU * (phase + at / [9.0, 6.0][take % 2])).sin() + 25.0 * noise;
            format!(
                "{},{},{}",
                take % 10,
                offsets[take % 10] + wave as i32,
                ["slow", "fast"][take % 2]
            )
        });
    }
    folder.ok("train train.csv --recording recording --group sensor --window 32 --model logistic -o m.arb");
    let used = folder.json("inspect m.arb")["window"]["used_features"].to_string();
    assert!(used.contains("x_") && !used.contains("x_mean") && !used.contains("x_max"), "{used}");
    assert!(score(&folder, "evaluate m.arb test.csv", "accuracy") > 0.95);
}

/// Writes clips of a whistle of a fifth of a second that rises, falls or stays, each after `before`
/// seconds and with `after` more, in noise of this size.
fn whistles(folder: &Folder, name: &str, hertz: u32, [gain, noise, before, after]: [f64; 4]) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(name.len() as u64);
    for (label, sweep) in [("rise", 2500.0), ("fall", -2500.0), ("stay", 0.0)] {
        std::fs::create_dir_all(folder.path(&format!("{name}/{label}"))).unwrap();
        for take in 0..10 {
            let (pitch, start) = (rng.random_range(1100.0..1400.0), before * rng.random::<f64>());
            let samples = (0..((0.2 + before + after) * f64::from(hertz)) as u32).map(|at| {
                let time = f64::from(at) / f64::from(hertz) - start - 0.1;
                let size = if time.abs() < 0.1 { gain * (TAU * time / 0.4).cos() } else { 0.0 };
                (size * (TAU * time * (pitch + sweep * time)).sin()
                    + noise * rng.random_range(-1.0..1.0)) as i16
            });
            let bytes = Vec::from_iter(samples.flat_map(i16::to_le_bytes));
            folder.write(&format!("{name}/{label}/{take}.wav"), wav(1, 1, hertz, 16, &bytes));
        }
    }
}

fn assert_finds_whistles_anywhere(folder: &Folder, hertz: u32, options: &str) -> ModelFile {
    whistles(folder, "clips", hertz, [9000.0, 0.0, 0.0, 0.0]);
    whistles(folder, "elsewhere", hertz, [900.0, 4.0, 0.7, 0.1]);
    let file = folder.fit(&format!("clips --window {hertz} {options}"));
    assert!(file.model().window().unwrap().kept.is_empty(), "it keeps frames, and no samples");
    assert!(score(folder, "evaluate m.arb elsewhere", "accuracy") > 0.9);
    file
}

#[test]
fn a_sound_is_found_anywhere_at_any_gain_in_a_quarter_of_a_cortex_m0() {
    let folder = Folder::new();
    let file = assert_finds_whistles_anywhere(&folder, 8000, "--input i16 --flash 8KiB --ram 4KiB");
    let (cost, run) =
        (Cost::of(&file.model()), folder.json("run m.arb elsewhere/rise/0.wav --board microbit"));
    assert_eq!(run["mismatches"], 0);
    let measured = run["instructions_max"].as_u64().unwrap();
    assert!(
        measured <= cost.max_instructions && cost.max_instructions <= 16_000_000 / 4,
        "{run} {cost:?}"
    );
    let described = folder.ok("inspect m.arb");
    assert!(described.contains("Hz_") && described.contains("in frames of 32ms"), "{described}");
}

#[test]
fn a_second_of_sound_at_48_khz_needs_no_budget_to_stay_small() {
    let file = assert_finds_whistles_anywhere(&Folder::new(), 48_000, "--model logistic");
    assert!(Cost::of(&file.model()).ram_bytes < 8192);
}
