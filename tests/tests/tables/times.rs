//! Sample rates, and gaps between recordings.

use arbusto_tests::{Folder, csv};

use crate::read;

const WINDOWS: &str = "--label-from-filename --window 8 --model tree";

/// 40 samples that are `step` apart, under this name for the time.
fn log(name: &str, step: f64) -> String {
    csv(&format!("{name},x"), 40, |row| format!("{},{}", row as f64 * step, row * row % 11))
}

#[test]
fn a_gap_or_a_restart_of_any_clock_ends_a_recording() {
    // Two samples are lost after the fifth, and the clock jumps after 20 and starts again after 40.
    let millis =
        |row: usize| 20 * (row % 40) + if row % 40 > 4 { 40 } else { 0 } + 5_000 * (row % 40 / 20);
    let of_day = |ms: usize| format!("08:00:{:02}.{:03}", ms / 1000, ms % 1000);
    let forms: [(&str, &dyn Fn(usize) -> String); 7] = [
        ("millis,", &|ms| format!("{ms},")),
        ("time_usec,", &|ms| format!("{ms}000,")),
        ("Time,", &|ms| format!("{},", &of_day(ms)[3..])),
        ("Time (s),", &|ms| format!("{},", ms as f64 / 1000.0)),
        ("timestamp,", &|ms| format!("{},", 1_700_000_000_000 + ms)),
        ("at,", &|ms| format!("2025-01-02T{}Z,", of_day(ms))),
        ("", &|ms| format!("{} -> ", of_day(ms))),
    ];
    for (name, time) in forms {
        let text = csv(&format!("{name}x,label"), 60, |row| {
            format!("{}{},a", time(millis(row)), row * row % 11)
        });
        let data = read(text).data;
        assert_eq!((data.columns.len(), &data.recordings[..]), (1, &[0, 20, 40][..]), "{name}");
        assert!((data.timing.rates[1].hertz - 50.0).abs() < 0.01, "{name}");
    }
}

#[test]
fn a_time_that_is_a_reading_ends_no_recording() {
    let data =
        read(csv("time,label", 60, |row| format!("{},a", (row * 37 % 11_usize).pow(4)))).data;
    assert_eq!((data.recordings, data.timing.rates), (vec![0], vec![]));
}

#[test]
fn the_model_keeps_the_rate_and_refuses_another() {
    let folder = Folder::new();
    folder.write("a.csv", log("time_ms", 20.0));
    folder.write("b.csv", log("time_ms", 20.5));
    assert!(
        folder.fit(&format!("a.csv b.csv {WINDOWS}")).model().window().unwrap().millihertz
            == 50_000
    );
    folder.write("b.csv", log("t", 0.02));
    folder.ok("predict m.arb b.csv");
    folder.write("b.csv", log("time_ms", 5.0));
    for command in
        ["predict m.arb b.csv".to_owned(), format!("train a.csv b.csv {WINDOWS} -o m.arb")]
    {
        let message = folder.fails(&command);
        assert!(
            ["50 Hz", "200 Hz", "b.csv"].iter().all(|word| message.contains(word)),
            "{message}"
        );
        folder.ok(&format!("{command} --ignore-times"));
    }
    folder.fit("a.csv b.csv --label-from-filename --model tree");
}

#[test]
fn a_timer_without_a_name_is_no_axis() {
    let folder = Folder::new();
    for name in ["a.csv", "b.csv"] {
        folder.write(name, csv("", 30, |row| format!("{},{}.5", row * row % 11, row % 16)));
    }
    assert!(
        folder.fails(&format!("train a.csv b.csv {WINDOWS} -o m.arb")).contains("--ignore \"x2\"")
    );
    assert_eq!(
        folder.fit(&format!("a.csv b.csv {WINDOWS} --features 1-2")).about().columns.len(),
        2
    );
}

#[test]
fn a_column_of_words_among_axes_is_offered_as_the_label() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        csv("", 40, |row| format!("{},{},0.{row}7", row * row % 11, ["on", "off"][row / 20])),
    );
    assert!(folder.fails("train t.csv --window 4 -o m.arb").contains("--label 2"));
}

#[test]
fn minutes_without_seconds_and_whole_days_show_gaps() {
    let forms: [&dyn Fn(usize) -> String; 4] = [
        &|row| format!("1.3.2024 {}:{:02}", 8 + row / 20, row % 20),
        &|row| format!("3/1/2024 8:{row:02} {}", ["AM", "PM"][row / 20]),
        &|row| format!("2024-{} 08:{row:02}:00", ["02-29", "03-01"][row / 20]),
        &|row| format!("2024-{} 08:{row:02}:00", ["03-01", "02-29"][row / 20]),
    ];
    for time in forms {
        let data = read(csv("at,x,label", 40, |row| format!("{},{},a", time(row), row % 7))).data;
        assert_eq!(data.recordings, [0, 20], "{}", time(0));
        assert!((data.timing.rates[0].hertz * 60.0 - 1.0).abs() < 1e-6, "{}", time(0));
    }
}

#[test]
fn a_rate_that_changes_without_a_gap_is_refused() {
    let folder = Folder::new();
    let row = |row: usize| {
        format!("{},{},{}", 10 * row + 20 * row.saturating_sub(400), row * row % 11, row / 400)
    };
    folder.write("t.csv", csv("ms,x,label", 800, row));
    let message = folder.fails("train t.csv --window 8 -o m.arb");
    assert!(message.contains("100 Hz") && message.contains("--ignore-times"), "{message}");
}

#[test]
fn a_timer_with_an_unusual_name_is_no_axis() {
    let folder = Folder::new();
    folder.write("a.csv", log("device_time", 20.0));
    folder.write("b.csv", log("device_time", 20.0));
    let message = folder.fails(&format!("train a.csv b.csv {WINDOWS} -o m.arb"));
    assert!(message.contains("--ignore \"device_time\""), "{message}");
}
