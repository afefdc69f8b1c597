//! `record` with boards that print lines.

use std::ops::Range;

use arbusto_tests::Folder;

use crate::bench::train;
use crate::sketch::{Sketch, lines};

/// After ESP-IDF's boot log, in which some lines are alike and have numbers.
const BOOT: &[u8] = b"\xf8\x00\xfeets Jun  8 2016 00:22:57\r\n\r\n\
    rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\r\nload:0x3fff0030,len:1184\r\n\
    \x1b[0;32mI (29) boot: chip revision: 3\x1b[0m\r\n\
    I (88) esp_image: segment 0: size=8528\r\nI (98) esp_image: segment 1: size=2028\r\n\
    I (99) esp_image: segment 2: size=128\r\nWaiting for sensor 1\r\n";

fn record(folder: &Folder, label: &str, options: &str) -> Sketch {
    Sketch::start(folder, &format!("record --label {label} -o a.csv {options}"))
}

/// The file, without its first column if that has the times of arrival.
fn recorded(folder: &Folder) -> String {
    let text = String::from_utf8(folder.read("a.csv")).unwrap();
    if !text.starts_with("timestamp_ms,") {
        return text;
    }
    text.lines().map(|line| line.split_once(',').unwrap_or_default().1.to_owned() + "\n").collect()
}

/// Two readings that neither rise nor fall.
fn readings(at: usize) -> [String; 2] {
    [format!("{}.5", at * 7 % 11), format!("-{}", 1 + at % 3)]
}

fn plain(at: usize) -> String {
    readings(at).join(",")
}

fn timed(at: usize) -> String {
    format!("{},{}", 500 + 20 * at, plain(at))
}

fn rows(numbers: Range<usize>, line: fn(usize) -> String, label: &str) -> String {
    numbers.map(|at| format!("{},{label}\n", line(at))).collect()
}

#[test]
fn each_form_of_line_is_recorded_after_boot_text_and_nothing_is_sent() {
    let forms = [
        ("", "A,B", "x1,x2"),
        ("Sensor ready!\r\n", "A B", "x1,x2"),
        ("\u{1}ax,ay\r\n", "A,B", "ax,ay"),
        ("# ax ay\r\n", "A B", "ax,ay"),
        ("ax\tay\r\n(g)\t(g)\r\n", "A\tB\t", "ax,ay"),
        ("", "A, B\n", "x1,x2"),
        ("", "ax:A,ay:B", "ax,ay"),
        ("", "X = A | Y = B", "X,Y"),
        ("", "Volts: AV, Force: B N", "Volts,Force"),
        ("{\"ready\":true}\r\n", r#"{"acc":{"x":A,"y":B}}"#, "acc.x,acc.y"),
        ("", "\x1b[0;32mI (400) demo: Left:A | Right:B\x1b[0m", "Left,Right"),
        ("", "I (400) demo: A,B", "x1,x2"),
        ("Offsets: 3,4\r\n", "imu: A,B", "x1,x2"),
        ("", "[00:00:01.020,000] <inf> main: A, B", "x1,x2"),
        ("", "(A, B)", "x1,x2"),
        ("", "tilt = [A, B]", "x1,x2"),
    ];
    let start = |(header, form, names): (&str, &str, &'static str)| {
        let line = |at| form.replace('A', &readings(at)[0]).replace('B', &readings(at)[1]);
        let folder = Folder::new();
        let sketch = record(&folder, "a", "--count 20").print(BOOT).print(header);
        (sketch.print(lines(0..24, line)), folder, names)
    };
    for (sketch, folder, names) in forms.map(start) {
        let outcome = sketch.end(0);
        assert_eq!(recorded(&folder), format!("{names},label\n{}", rows(0..20, plain, "a")));
        assert!(outcome.sent.is_empty() && outcome.json["dropped"] == 0, "{}", outcome.notes);
    }
}

#[test]
fn a_torn_first_line_is_left_out_and_a_reset_or_a_broken_line_leaves_a_gap() {
    let folder = Folder::new();
    let sketch = record(&folder, "a", "--count 50").print("5,-3\r\n").print(lines(0..20, plain));
    let sketch = sketch.print("7.5,").print(BOOT).print(lines(20..30, plain));
    let outcome = sketch.print("4.5\r\n").print(lines(30..70, plain)).end(0);
    let parts = [0..20, 20..30, 30..50].map(|part| rows(part, plain, "a"));
    assert_eq!(recorded(&folder), format!("x1,x2,label\n{}", parts.join("\n")));
    assert_eq!(outcome.json["gaps"], 2);
}

#[test]
fn a_boards_own_clock_gives_the_rate_and_the_gaps() {
    let folder = Folder::new();
    let sketch = record(&folder, "a", "--count 40").print("millis,ax,ay\r\n");
    let sketch = sketch.print(lines(0..20, timed)).print("battery is fine\r\n");
    let json = sketch.print(lines(20..30, timed)).print(lines(90..120, timed)).end(0).json;
    let parts = [0..30, 90..100].map(|part| rows(part, timed, "a"));
    assert_eq!(recorded(&folder), format!("millis,ax,ay,label\n{}", parts.join("\n")));
    assert!((json["sample_rate"].as_f64().unwrap() - 50.0).abs() < 1e-6, "{json}");
    assert_eq!(json["dropped"], 1);
}

#[test]
fn takes_add_up_to_a_file_from_which_train_has_the_rate_of_their_arrival() {
    let folder = Folder::new();
    // The board names its columns only when it starts.
    record(&folder, "a", "--count 200").print("ax,ay\r\n").print_at(100, plain).end(0);
    record(&folder, "b", "--count 200").print_at(100, |at| format!("{},50", at % 7)).end(0);
    let file = train(&folder, "m.arb", "a.csv --window 8 --model tree");
    let names: Vec<_> = file.about().columns.iter().map(|column| &column.name).collect();
    assert_eq!(names, ["ax", "ay"]);
    assert!((80_000..125_000).contains(&file.model().window().unwrap().millihertz));

    let before = folder.read("a.csv");
    let other = record(&folder, "c", "").print(lines(0..20, |at| format!("t:1,rh:{}", at % 2)));
    assert!(other.end(1).notes.contains("choose another name") && folder.read("a.csv") == before);
}

#[test]
fn a_first_column_that_has_no_name_and_keeps_time_is_no_feature() {
    let folder = Folder::new();
    let line = |at: usize| format!("{},{}", 7 + 10_000 * at, plain(at));
    record(&folder, "a", "--count 20").print_at(100, line).end(0);
    let text = recorded(&folder);
    // A computer that is too busy to tell the time still sees that the column rises.
    assert!(text.starts_with("timestamp_us,x2,x3,") || text.starts_with("counter,x2,"), "{text}");
}

#[test]
fn ctrl_c_keeps_every_line_even_before_there_are_enough_to_be_sure_of_the_format() {
    for count in [5, 40] {
        let folder = Folder::new();
        let mut sketch = record(&folder, "a", "").print("ms,ax,ay\n").print(lines(0..count, timed));
        if count == 40 {
            sketch.await_note("Recording");
        }
        sketch.print(lines(count..count + 2, timed)).print("1900,3.").interrupt().end(0);
        let expected = format!("ms,ax,ay,label\n{}", rows(0..count + 2, timed, "a"));
        assert_eq!(recorded(&folder), expected);
    }
}

#[test]
fn a_board_that_changes_its_columns_ends_the_recording_and_loses_none_of_it() {
    let folder = Folder::new();
    let mut sketch = record(&folder, "a", "").print("ms,ax,ay\n").print(lines(0..20, timed));
    sketch.await_note("Recording");
    let notes = sketch.print(lines(0..40, |at| format!("rh:{}", at % 3))).end(1).notes;
    assert!(notes.contains("now prints \"rh\""), "{notes}");
    assert_eq!(recorded(&folder), format!("ms,ax,ay,label\n{}", rows(0..20, timed, "a")));
}

#[test]
fn silence_garbage_words_and_another_rate_are_each_explained_and_leave_no_file() {
    let spread = lines(0..20, |at| format!("Temp: 2{}\r\nHum: 40", at % 3));
    let timed = format!("ms,ax,ay\n{}", lines(0..20, timed));
    let sensors = lines(0..20, |at| format!("I (9) acc: {0}\r\nI (9) gyro: {0}", plain(at)));
    let cases: [(&str, &[u8], &str); 6] = [
        ("--wait 2", sensors.as_bytes(), "print them on one"),
        ("--wait 1 --baud 9600", b"", "was silent"),
        ("--wait 2", &b"\x80\xf8\x00x\xfe\n".repeat(40), "--baud 9600"),
        ("--wait 3", b"No sensor found\r\n", "\"No sensor found\""),
        ("--wait 2", spread.as_bytes(), "print them on one"),
        ("--sample-rate 100", timed.as_bytes(), "at 50 Hz, but --sample-rate has 100 Hz"),
    ];
    let folder = Folder::new();
    for (sketch, expected) in
        cases.map(|(options, text, expected)| (record(&folder, "a", options).print(text), expected))
    {
        let outcome = sketch.end(1);
        assert!(outcome.notes.contains(expected), "{}", outcome.notes);
        assert!(outcome.sent.is_empty() && !folder.path("a.csv").exists(), "{expected}");
    }
}
