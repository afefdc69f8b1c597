//! `record` and `monitor` on the micro:bit v2, with a model of its accelerometer on the I2C pins.

use arbusto_tests::csv;

use crate::bench::Bench;

/// Accelerations in mg. At ±8 g the sensor counts in steps of 4.
const POSES: [(&str, [i32; 3]); 2] = [("flat", [12, -40, -1000]), ("tilted", [-7000, 708, 4])];

/// A running board. It is slowed down, since Renode would otherwise take far longer than the board
/// over firmware that polls its timer.
fn microbit() -> Bench {
    let mut bench = Bench::new("microbit-v2");
    bench.execute("cpu PerformanceInMips 2");
    bench.power_up();
    bench
}

/// Sets the acceleration, whose x grows by `step` with each reading of a stream.
fn accelerate(bench: &mut Bench, [x, y, z]: [i32; 3], step: i32) {
    bench.execute(&format!("gpio Accelerate {x} {y} {z} {step}"));
}

/// Records into a new file while x rises, and checks that it has each reading once, from the first.
#[track_caller]
fn assert_records(bench: &mut Bench, file: &str, hertz: u32) {
    accelerate(bench, [-40, 500, -860], 4);
    let record = format!("record --label a --count 20 --sample-rate {hertz} -o {file}");
    assert_eq!(bench.json(&record)["dropped"], 0);
    let expected = csv("x,y,z,label", 20, |at| format!("{},500,-860,a", 4 * at as i32 - 40));
    assert_eq!(String::from_utf8(bench.folder.read(file)).unwrap(), expected);
}

#[test]
fn recorded_poses_are_learned_and_then_recognised_live() {
    let mut bench = microbit();
    let mut expected = Vec::new();
    for (label, pose @ [x, y, z]) in POSES {
        accelerate(&mut bench, pose, 0);
        let record = format!("record --label {label} --count 32 -o poses.csv");
        assert_eq!(bench.json(&record)["dropped"], 0);
        expected.push(format!("{x},{y},{z},{label}\n").repeat(32));
    }
    let expected = format!("x,y,z,label\n{}", expected.join("\n"));
    assert_eq!(String::from_utf8(bench.folder.read("poses.csv")).unwrap(), expected);
    assert!(!bench.shows_a_model());

    bench.train("m.arb", "poses.csv --window 8 --sample-rate 50 --input i16 --model logistic");
    bench.json("push m.arb");
    let host = bench.folder.ok("predict m.arb poses.csv --proba");
    for (class, (label, pose)) in POSES.into_iter().enumerate() {
        accelerate(&mut bench, pose, 0);
        let live = bench.json("monitor --count 3");
        let line = host.lines().find(|line| line.starts_with(label)).unwrap();
        let probability: f64 = line.split(',').nth(1 + class).unwrap().parse().unwrap();
        for (index, sample) in [7, 11, 15].into_iter().enumerate() {
            let found = &live["predictions"][index];
            assert!(found["prediction"] == label && found["sample"] == sample, "{live}");
            assert!((found["probability"].as_f64().unwrap() - probability).abs() < 1e-4, "{live}");
        }

        // Without a host, the board classifies from its start.
        bench.power_up();
        bench.execute("emulation PauseAll");
        bench.execute("emulation RunFor \"0.5\"");
        let lit = [0, 1, 2].map(|column| bench.ask(&format!("gpio IsLit {column}")) == "True");
        assert_eq!(lit, [true, class == 0, class == 1]);
        bench.execute("emulation StartAll");
    }
}

#[test]
fn a_stuck_bus_is_freed_or_reported() {
    let mut bench = microbit();
    assert_records(&mut bench, "before.csv", 50);
    bench.execute("gpio InterruptReading");
    assert_records(&mut bench, "freed.csv", 100);

    bench.execute("gpio ClockIsHeld true");
    let error = bench.fails("record --label a -o held.csv");
    assert!(error.contains("check its wiring"), "{error}");
    bench.execute("gpio ClockIsHeld false");
    assert_records(&mut bench, "released.csv", 50);
}
