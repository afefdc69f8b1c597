//! The search on tables of awkward shapes, and its choice among good models.

use std::process::Command;

use arbusto::cost::Cost;
use arbusto_tests::{Folder, binary, csv};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The same few numbers for the same `seed`, about normal with a standard deviation of 1.
fn normal<const N: usize>(seed: usize) -> [f64; N] {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
    [(); N].map(|()| (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0)
}

/// Writes `train.csv` and then `test.csv`, whose rows are numbered on.
fn tables(folder: &Folder, rows: [usize; 2], line: impl Fn(usize) -> String) {
    let names: String = (0..line(0).matches(',').count()).map(|at| format!("c{at},")).collect();
    for (name, first, count) in [("train.csv", 0, rows[0]), ("test.csv", rows[0], rows[1])] {
        folder.write(name, csv(&format!("{names}label"), count, |row| line(first + row)));
    }
}

fn cells(values: impl IntoIterator<Item = f64>) -> String {
    values.into_iter().map(|value| format!("{value:.3},")).collect()
}

/// Whole numbers from 0 to 255 in three classes, each of which has three overlapping clusters.
fn clusters(row: usize) -> String {
    let (centre, noise) = (normal::<6>(row % 9), normal::<6>(100 + row));
    let byte = |at: usize| (128.0 + 20.0 * centre[at] + 13.0 * noise[at]).clamp(0.0, 255.0) as u8;
    (0..6).map(|at| format!("{},", byte(at))).collect::<String>() + ["a", "b", "c"][row % 3]
}

fn accuracy(folder: &Folder, options: &str) -> f64 {
    folder.fit(&format!("train.csv {options}"));
    folder.score("test.csv", "accuracy")
}

#[test]
fn neither_the_input_type_nor_more_flash_costs_accuracy() {
    let folder = Folder::new();
    tables(&folder, [600, 4000], clusters);
    let bytes = accuracy(&folder, "--input u8 --flash 1KiB");
    for options in
        ["--input i16 --flash 1KiB", "--input f32 --flash 1KiB", "--input u8 --flash 8KiB"]
    {
        // Models that learn from 600 rows differ by about a point by chance.
        let other = accuracy(&folder, options);
        assert!(other > bytes - 0.02, "{other} with {options}, against {bytes}");
    }
}

#[test]
fn of_two_perfect_models_the_faster_is_kept() {
    // Two splits answer every row. So do a network and a curve, in thousands of instructions.
    let folder = Folder::new();
    tables(&folder, [400, 400], |row| {
        let values = normal::<8>(row).map(|noise| 100.0 + 3.0 * noise);
        format!("{},{}{}", 50 * (row % 3), cells(values), ["out", "in", "out"][row % 3])
    });
    let cost = Cost::of(&folder.fit("train.csv --flash 2KiB").model());
    assert_eq!(folder.score("test.csv", "accuracy"), 1.0);
    assert!(cost.max_instructions < 600, "{cost:?}");
}

#[test]
fn a_line_is_kept_where_only_the_habits_of_subjects_bend_the_border() {
    // Each subject does each of three exercises in a way of their own, for 30 rows in a row.
    let folder = Folder::new();
    tables(&folder, [900, 9000], |row| {
        let (class, habit, noise) = (row / 30 % 3, normal::<6>(row / 30), normal::<6>(1000 + row));
        let value =
            |at: usize| 1.5 * f64::from(at % 3 == class) + 0.8 * habit[at] + 0.4 * noise[at];
        format!("s{},{}{}", row / 90, cells((0..6).map(value)), ["a", "b", "c"][class])
    });
    for options in ["--group c0", "--ignore c0"] {
        let found = folder.json(&format!("train train.csv {options} --flash 2KiB -o m.arb"));
        assert_eq!(found["model"], "logistic", "{options}");
        // The best possible rule scores 0.91.
        assert!(folder.score("test.csv", "accuracy") > 0.8, "{options}");
    }
}

#[test]
fn logistic_regression_that_is_asked_for_keeps_the_terms_that_fit() {
    // The first column alone answers every row, but float logistic regression weighs all twenty.
    let folder = Folder::new();
    tables(&folder, [300, 1], |row| {
        let mut values = normal::<20>(row);
        values[0] += 20.0 * (row % 3) as f64;
        cells(values) + ["a", "b", "c"][row % 3]
    });
    let file = folder.fit("train.csv --model logistic --flash 1KiB");
    assert_eq!(file.about().ranges.len(), 20);
}

#[test]
fn hundreds_of_classes_in_several_columns_get_a_linear_model() {
    let folder = Folder::new();
    tables(&folder, [1200, 1200], |row| {
        let (centre, noise) = (normal::<8>(row % 300), normal::<8>(1000 + row));
        format!("{}c{}", cells((0..8).map(|at| centre[at] + 0.2 * noise[at])), row % 300)
    });
    // The nearest centre is nearly always right.
    assert!(accuracy(&folder, "--flash 8KiB") > 0.9);
}

#[test]
fn thousands_of_classes_get_a_tree_in_a_small_file() {
    let folder = Folder::new();
    tables(&folder, [7500, 2500], |row| format!("{},{},c{}", row % 50, row / 50 % 50, row % 2500));
    assert_eq!(accuracy(&folder, ""), 1.0);
    // Half as much flash has no leaf for some classes, and a table of shares would take megabytes.
    assert!(folder.fit("train.csv --flash 8KiB").device_bytes().len() < 8192);
}

#[test]
fn training_skips_windows_that_are_nearly_the_same_and_the_model_keeps_its_hop() {
    let folder = Folder::new();
    let line =
        |row: usize| format!("{},{}", row % 7 * (1 + row / 40_000), ["a", "b"][row / 40_000]);
    folder.write("t.csv", csv("x,label", 80_000, line));
    let options = "--window 8000 --hop 1 --bands 0 --model tree --validate none";
    let found = folder.json(&format!("train t.csv {options} -o m.arb"));
    assert!(found["rows"].as_u64() < Some(20_000), "{found}");
    assert!(found["notes"].to_string().contains("one window in"), "{found}");
    assert_eq!(folder.json("inspect m.arb")["window"]["hop"], 1);
}

#[test]
#[cfg(target_os = "linux")]
fn what_cannot_fit_into_memory_is_refused_with_advice() {
    let folder = Folder::new();
    let row =
        |row: usize| format!("{}{}\n", format!("{},", row % 7).repeat(100), ["a", "b"][row % 2]);
    let header: String = (0..100).map(|at| format!("c{at},")).collect();
    folder.write(
        "long.csv",
        format!("{header}label\n{}", (0..14).map(row).collect::<String>().repeat(30_000)),
    );
    tables(&folder, [20_000, 1], |row| cells(normal::<2>(row)) + ["a", "b"][row % 2]);
    for (arguments, advice) in [
        ("long.csv", "a sample of the rows"),
        ("train.csv --model forest --trees 5000", "fewer --trees"),
    ] {
        let script =
            format!("ulimit -d 250000 && exec \"$0\" train {arguments} --threads 2 -o m.arb");
        let done = Command::new("sh")
            .args(["-c", &script])
            .arg(binary())
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&done.stderr);
        assert_eq!(done.status.code(), Some(1), "{message}");
        assert!(
            message.contains("the limit here is 244 MiB") && message.contains(advice),
            "{message}"
        );
    }
}
