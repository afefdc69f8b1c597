//! From QEMU's I2C sensor through `record` and `train` to `monitor`.

use arbusto::device::Recording;
use arbusto_tests::{Folder, csv};
use serde_json::json;

use crate::bench::{Bench, blank, holding, train};

const SENSOR: [&str; 2] = ["-device", "lsm303dlhc_mag,id=mag,bus=i2c,address=0x1e"];

/// Fields in nT, and the counts that the data sheet gives: 11 for each µT, or 9.8 in z.
const POSES: [(&str, [u32; 3], &str); 2] =
    [("north", [30_000, 10_000, 50_000], "330,110,490"), ("süd", [1000, 40_000, 0], "11,440,0")];

fn point(bench: &mut Bench, field: [u32; 3]) {
    for (property, value) in ["mag-x", "mag-y", "mag-z"].into_iter().zip(field) {
        let path = "/machine/peripheral/mag";
        bench.execute("qom-set", json!({ "path": path, "property": property, "value": value }));
    }
}

/// Whether the LEDs at this address come to show a class.
fn shows(bench: &mut Bench, leds: u32, class: usize) -> bool {
    (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        bench.memory(leds, 4)[0] == 1 | 2 << class
    })
}

#[test]
fn recorded_poses_are_learned_and_then_recognised_live() {
    let boards = [("mps2-an385", 0x4002_f004, "x,y,z"), ("mps2-an505", 0x4030_0004, "z,x,y")];
    for (board, leds, axes) in boards {
        let (folder, mut bench) = (Folder::new(), Bench::start(blank(board).arguments(SENSOR)));
        let port = bench.port.clone();
        let mut expected = Vec::new();
        for (label, field, counts) in POSES {
            point(&mut bench, field);
            let record = format!("record --port {port} --label {label} --count 40 -o poses.csv");
            assert_eq!(folder.json(&format!("{record} --sample-rate 100"))["dropped"], 0);
            expected.push(format!("{counts},{label}\n").repeat(40));
        }
        let expected = format!("x,y,z,label\n{}", expected.join("\n"));
        assert_eq!(String::from_utf8(folder.read("poses.csv")).unwrap(), expected);

        let options = format!("--features {axes} --window 8 --sample-rate 100 --model logistic");
        train(&folder, "m.arb", &format!("poses.csv {options}"));
        folder.ok(&format!("push m.arb --port {port}"));
        let host = folder.ok("predict m.arb poses.csv --proba");
        for (class, (label, field, _)) in POSES.into_iter().enumerate() {
            point(&mut bench, field);
            let live = folder.json(&format!("monitor --port {port} --count 3"));
            let line = host.lines().find(|line| line.starts_with(label)).unwrap();
            let probability: f64 = line.split(',').nth(1 + class).unwrap().parse().unwrap();
            let found = live["predictions"].as_array().unwrap();
            assert_eq!(found.len(), 3);
            for (found, sample) in found.iter().zip([7, 11, 15]) {
                assert_eq!(
                    (&found["prediction"], &found["sample"]),
                    (&label.into(), &sample.into())
                );
                assert!((found["probability"].as_f64().unwrap() - probability).abs() < 1e-4);
            }
            // Left alone, the board goes back to classifying.
            assert!(shows(&mut bench, leds, class), "{board} does not show {label}");
        }
    }
}

#[test]
fn a_detector_scores_a_new_pose_live_as_the_host_does_and_names_the_axis() {
    let (folder, mut bench) = (Folder::new(), Bench::start(blank("mps2-an385").arguments(SENSOR)));
    let noise = |at: usize, prime: usize| (at * at + at) % prime;
    let line = |at| format!("{},{},{}", 328 + noise(at, 5), 107 + noise(at, 7), 489 + noise(at, 3));
    folder.write("north.csv", csv("x,y,z", 400, line));
    train(&folder, "m.arb", "north.csv --task anomaly --window 8 --sample-rate 100 --input i16");
    let run = folder.json(&format!("run m.arb north.csv --port {} --push", bench.port));
    assert_eq!((&run["rows"], &run["mismatches"]), (&99.into(), &0.into()));

    point(&mut bench, [30_000, 40_000, 50_000]);
    folder.write("turned.csv", csv("x,y,z", 8, |_| "330,440,490".to_owned()));
    let live = folder.json(&format!("monitor --port {} --count 1", bench.port));
    let [answer, score, furthest] =
        ["prediction", "score", "furthest"].map(|key| &live["predictions"][0][key]);
    let furthest = furthest.as_str().unwrap();
    let host = folder.ok("predict m.arb turned.csv --proba");
    assert_eq!(host, format!("prediction,score,furthest\nanomaly,{score},{furthest}\n"));
    assert!(answer == "anomaly" && furthest.starts_with("y_"), "{live}");
    assert!(shows(&mut bench, 0x4002_f004, 1));
}

#[test]
fn a_pose_that_lasts_is_one_live_event() {
    let (folder, mut bench) = (Folder::new(), Bench::start(blank("mps2-an385").arguments(SENSOR)));
    let poses = POSES.map(|(label, _, counts)| format!("{counts},{label}\n").repeat(40));
    folder.write("poses.csv", format!("x,y,z,label\n{}", poses.concat().repeat(5)));
    train(
        &folder,
        "m.arb",
        "poses.csv --window 8 --sample-rate 100 --background north --model tree",
    );
    let port = bench.port.clone();
    folder.ok(&format!("push m.arb --port {port}"));
    let monitor = |ending: &str| folder.json(&format!("monitor --port {port} {ending}"));

    point(&mut bench, POSES[0].1);
    assert_eq!(monitor("--seconds 0.5")["predictions"], json!([]));
    point(&mut bench, POSES[1].1);
    assert_eq!(monitor("--count 1")["predictions"][0]["prediction"], "süd");
    let later = monitor("--count 2 --seconds 1");
    assert!(later["predictions"][1].is_null() || later["dropped"] != 0, "{later}");
}

#[test]
fn a_model_that_the_sensor_cannot_feed_says_why() {
    let folder = Folder::new();
    folder.write(
        "3.csv",
        csv("x,y,z,label", 64, |at| format!("{at},{},{},{}", at % 3, at % 5, at / 32)),
    );
    folder.write("2.csv", csv("x,y,label", 64, |at| format!("{at},{},{}", at % 3, at / 32)));
    folder
        .write("air.csv", csv("co2,hpa,rh,label", 64, |at| format!("{},1,2,{}", at % 7, at / 32)));
    folder.write("g.csv", csv("ax,ay,az,label", 64, |at| format!("0.{at},0,9.81,{}", at / 32)));
    for (board, options, reason) in [
        ("microbit", "3.csv --window 8 --sample-rate 50", "no sensor"),
        ("mps2-an385", "3.csv", "--window"),
        ("mps2-an385", "3.csv --window 8", "--sample-rate"),
        ("mps2-an385", "2.csv --window 8 --sample-rate 50", "2 axes"),
        ("mps2-an385", "air.csv --window 8 --sample-rate 50", "x, y and z"),
        ("mps2-an385", "g.csv --window 8 --sample-rate 50", "such as g"),
        ("mps2-an385", "3.csv --window 8 --sample-rate 1000", "to 220 Hz"),
    ] {
        let file = train(&folder, "m.arb", &format!("{options} --model logistic"));
        let error = holding(board, &file).connect().unwrap().monitor().err().unwrap().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_missing_sensor_is_reported_and_no_file_is_made() {
    let (folder, bench) = (Folder::new(), Bench::start(blank("mps2-an385")));
    let error = folder.fails(&format!("record --port {} --label a -o a.csv", bench.port));
    assert!(error.contains("check its wiring") && !folder.path("a.csv").exists(), "{error}");
}

#[test]
fn a_recording_marks_its_gaps_and_changes_nothing_that_is_there() {
    let folder = Folder::new();
    folder.write("a.csv", "x,y,z,label\r\n1,2,3,old");
    let mut recording = Recording::open(&folder.path("a.csv"), "a, b").unwrap();
    for (x, dropped) in [(4, 0), (5, 0), (6, 2)] {
        recording.add([x, 0, -1], dropped).unwrap();
    }
    let expected =
        "x,y,z,label\r\n1,2,3,old\n\n4,0,-1,\"a, b\"\n5,0,-1,\"a, b\"\n\n6,0,-1,\"a, b\"\n";
    assert_eq!(folder.read("a.csv"), expected.as_bytes());

    assert!(Recording::open(&folder.path("a.csv"), "NA").is_err());
    assert!(Recording::open("-".as_ref(), "a").is_err());
    folder.write("notes.csv", "day,mood\n");
    assert!(Recording::open(&folder.path("notes.csv"), "a").is_err());
    assert_eq!(folder.read("notes.csv"), b"day,mood\n");
}

#[test]
fn monitor_warns_of_a_model_that_learned_from_another_sensor() {
    let (folder, bench) = (Folder::new(), Bench::start(blank("mps2-an385").arguments(SENSOR)));
    folder.write("g.csv", csv("gx,gy,gz,label", 64, |at| format!("{at},0,0,{}", at / 32)));
    train(&folder, "m.arb", "g.csv --window 8 --sample-rate 100 --model tree");
    folder.ok(&format!("push m.arb --port {}", bench.port));
    let (_, notes) = folder.expect(0, &format!("monitor --port {} --count 1", bench.port));
    assert!(notes.contains("the magnetic field in counts. If gx, gy, gz held"), "{notes}");
}

#[test]
fn a_pushed_model_runs_live_unasked_and_sees_nothing_of_the_one_before() {
    let (folder, mut bench) = (Folder::new(), Bench::start(blank("mps2-an385").arguments(SENSOR)));
    for (model, line) in [("x", "{},0,0,{}"), ("z", "0,0,{},{}")] {
        let line =
            |at: usize| line.replacen("{}", &at.to_string(), 1).replace("{}", ["a", "b"][at / 32]);
        folder.write("log.csv", csv("x,y,z,label", 64, line));
        train(&folder, model, "log.csv --window 8 --sample-rate 10 --model tree");
        let run = folder.json(&format!("run {model} log.csv --port {} --push", bench.port));
        assert_eq!((&run["rows"], &run["mismatches"]), (&14.into(), &0.into()));
    }
    // The sensor reads 0, which is the first class.
    assert!(shows(&mut bench, 0x4002_f004, 0));
}
