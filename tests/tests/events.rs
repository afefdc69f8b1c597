//! `--background`: one event for each occurrence, through every command.

use std::fmt::Write;
use std::ops::Range;

use arbusto::ModelFile;
use arbusto::model::event::EventRule;
use arbusto_tests::Folder;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// With `--bands` no shapes are drawn, which would take most of the time.
const TRAIN: &str = "--window 32 --bands 4 --sample-rate 50 --background idle --input i16";

/// Lines of `x,label`, with the label and the samples of each occurrence.
struct Log {
    text: String,
    occurrences: Vec<(&'static str, Range<usize>)>,
    samples: usize,
    random: Xoshiro256PlusPlus,
}

impl Log {
    fn new(seed: u64) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { text: "x,label\n".to_owned(), occurrences: Vec::new(), samples: 0, random }
    }

    /// Adds noise, with a bump for "up" and a dip for "down".
    fn add(&mut self, label: &'static str, samples: Range<usize>) {
        let count = self.random.random_range(samples);
        let size = [("up", 400.0), ("down", -400.0)].iter().find(|it| it.0 == label).map(|it| it.1);
        for at in 0..count {
            let shape = (std::f64::consts::PI * (at as f64 + 0.5) / count as f64).sin();
            let value = size.unwrap_or(0.0) * shape + self.random.random_range(-20.0..20.0);
            writeln!(self.text, "{},{label}", value.round()).unwrap();
        }
        self.occurrences.extend(size.map(|_| (label, self.samples..self.samples + count)));
        self.samples += count;
    }

    /// One recording with `count` occurrences, all shorter than the window.
    fn continuous(seed: u64, count: usize) -> Self {
        let mut log = Self::new(seed);
        for at in 0..count {
            log.add("idle", 60..150);
            log.add(["up", "down", "up"][at % 3], 10..20);
        }
        log.add("idle", 60..61);
        log
    }

    /// A recording for each occurrence and two of the background, as `record` makes them.
    fn separate(seed: u64, count: usize) -> Self {
        let mut log = Self::new(seed);
        for (label, samples) in [("idle", 500..600), ("up", 10..20), ("down", 10..20)] {
            for _ in 0..if label == "idle" { 2 } else { count / 2 } {
                log.add(label, samples.clone());
                log.text.push('\n');
            }
        }
        log
    }
}

/// Checks that `m.arb` gives each occurrence of a new stream once, within a window of its end.
fn assert_finds_each_once(folder: &Folder) {
    let log = Log::continuous(9, 20);
    folder.write("new.csv", &log.text);
    let events = folder.ok("predict m.arb new.csv --events");
    let mut lines = events.lines().map(|line| Vec::from_iter(line.split(',')));
    assert_eq!(lines.next().unwrap(), ["recording", "sample", "prediction"]);
    assert_eq!(lines.clone().count(), 20, "{events}");
    for (cells, (label, samples)) in lines.zip(&log.occurrences) {
        let in_time = (samples.start..samples.end + 32).contains(&cells[1].parse().unwrap());
        assert!(cells[0] == "1" && cells[2] == *label && in_time, "{cells:?} for {samples:?}");
    }
    let scores = folder.json("evaluate m.arb new.csv");
    assert_eq!([&scores["events"], &scores["found"], &scores["false_alarms"]], [20, 20, 0]);
}

#[test]
fn short_events_in_one_long_recording_are_each_found_once_on_the_host_and_the_board() {
    let folder = Folder::new();
    folder.write("log.csv", Log::continuous(1, 40).text);
    let trained = folder.json(&format!("train log.csv {TRAIN} --model forest --trees 9 -o m.arb"));
    assert_eq!([&trained["validation_events"], &trained["validation_found"]], [40, 40]);
    assert_eq!(trained["validation_false_alarms_per_hour"], 0.0);
    assert_finds_each_once(&folder);

    let labelled = folder.ok("predict m.arb new.csv --events");
    let text = String::from_utf8(folder.read("new.csv")).unwrap();
    let bare = text.lines().map(|line| line.split(',').next().unwrap().to_owned() + "\n");
    folder.write("bare.csv", String::from_iter(bare));
    assert_eq!(folder.ok("predict m.arb bare.csv --events"), labelled);

    // This is more than one emulator takes, so the stream is cut, and never within an event.
    folder.write("long.csv", Log::continuous(2, 600).text);
    let events = folder.ok("predict m.arb long.csv --events").lines().count() - 1;
    let run = folder.json("run m.arb long.csv --board microbit");
    assert_eq!([&run["events"], &run["mismatches"]], [events, 0]);
    assert!(run["instructions_max"].as_u64() <= trained["max_instructions"].as_u64(), "{run}");
}

#[test]
fn separate_recordings_are_spliced_for_training_and_can_be_tested_as_they_are() {
    let folder = Folder::new();
    folder.write("clips.csv", Log::separate(1, 40).text);
    folder.train_on_any_threads(&format!("clips.csv {TRAIN} --model forest --trees 9"));
    assert_finds_each_once(&folder);

    folder.write("more.csv", Log::separate(2, 10).text);
    let train = format!("train clips.csv {TRAIN} --model logistic --test more.csv -o m.arb");
    let tested = folder.json(&train);
    let counts =
        ["events", "found", "false_alarms"].map(|key| &tested[format!("validation_{key}")]);
    assert_eq!(counts, [10, 10, 0]);
}

#[test]
fn the_rule_counts_towards_the_budget() {
    let folder = Folder::new();
    folder.write("log.csv", Log::continuous(1, 40).text);
    let trained =
        folder.json(&format!("train log.csv {TRAIN} --model forest --flash 2KiB -o m.arb"));
    assert!(trained["flash_bytes"].as_u64().unwrap() <= 2048, "{trained}");
    assert_eq!(folder.json("inspect m.arb")["event_rule"]["background"], "idle");
    assert_finds_each_once(&folder);
}

#[test]
fn a_second_event_and_one_of_another_class_are_false_alarms() {
    let folder = Folder::new();
    let lines = |runs: &[(i32, &str, usize)]| {
        let run = |&(x, label, count): &(i32, &str, usize)| format!("{x},{label}\n").repeat(count);
        String::from_iter(runs.iter().map(run))
    };
    let round = lines(&[(0, "idle", 20), (9, "up", 20), (0, "idle", 20), (-9, "down", 20)]);
    folder.write("log.csv", format!("x,label\n{}", round.repeat(6)));
    let options = "--window 2 --hop 2 --sample-rate 1 --background idle --model tree";
    let file = folder.train(&format!("log.csv {options}"));
    let rule = EventRule { background: 1, start: 1, end: 2 };
    let file = ModelFile::new(rule.add_to(&file.model()).unwrap(), file.about().clone()).unwrap();
    file.save(folder.path("m.arb")).unwrap();

    let idle = (0, "idle", 10);
    let found_twice = [(9, "up", 4), (0, "up", 4), (9, "up", 2), idle];
    let bridged = [(9, "up", 4), (0, "up", 2), (9, "up", 4), idle];
    let mistaken_missed_and_unlabelled =
        [(9, "down", 10), idle, (0, "down", 10), idle, (9, "idle", 10)];
    let runs = [&[idle], &found_twice[..], &bridged, &mistaken_missed_and_unlabelled].concat();
    folder.write("new.csv", format!("x,label\n{}", lines(&runs)));
    let scores = folder.json("evaluate m.arb new.csv");
    assert_eq!([&scores["events"], &scores["found"], &scores["false_alarms"]], [4, 2, 3]);
    // The stream lasts 100 seconds.
    assert!((scores["false_alarms_per_hour"].as_f64().unwrap() - 108.0).abs() < 1e-9);
    assert!(folder.ok("report m.arb new.csv -o -").contains("<dd>2 of 4</dd>"));
}

#[test]
fn what_is_dropped_without_the_option_and_what_it_cannot_mean_are_named() {
    let folder = Folder::new();
    folder.write("log.csv", Log::continuous(1, 9).text);
    let message = folder.fails("train log.csv --window 32 -o m.arb");
    assert!(message.contains("3 of 3 of \"down\", 6 of 6 of \"up\""), "{message}");
    assert!(message.contains("--background"), "{message}");
    for (options, cause) in [
        ("--background idle", "--background needs --window"),
        ("--window 32 --background idel", "did you mean \"idle\""),
    ] {
        let (_, message) = folder.expect(2, &format!("train log.csv {options} -o m.arb"));
        assert!(message.contains(cause), "{message}");
    }
    folder.write("coded.csv", Log::continuous(1, 9).text.replace("idle", "0.0"));
    folder.fit("coded.csv --window 32 --background 0 --model tree");
    folder.fit("log.csv --window 8 --model tree");
    assert!(folder.fails("predict m.arb log.csv --events").contains("--background"));
}
