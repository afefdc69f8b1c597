//! The Arduino library, built by arduino-builder and run on an emulated Uno.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;

use arbusto_tests::Folder;
use rayon::prelude::*;

use crate::chip::simulate;
use crate::manual::blocks;
use crate::models::kind;
use crate::sketch::Sketch;

/// Exports `m.arb` with these options, and unpacks it where the IDE would.
fn install(folder: &Folder, options: &str) {
    folder.ok(&format!("export m.arb --lang arduino {options} -o my-model.zip"));
    let mut archive = zip::ZipArchive::new(Cursor::new(folder.read("my-model.zip"))).unwrap();
    archive.extract(folder.path("libraries")).unwrap();
}

/// Builds a sketch for an Uno. It and the library must give no warning. Returns the program.
fn build(folder: &Folder, sketch: &str) -> PathBuf {
    let options = "-compile -fqbn arduino:avr:uno -warnings all -libraries libraries \
        -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder -tools /usr/bin \
        -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__";
    let name = sketch.rsplit('/').next().unwrap();
    let [built, cache] = [&format!("built-{name}"), "cache"].map(|name| folder.path(name));
    for path in [&built, &cache, &folder.path("libraries")] {
        std::fs::create_dir_all(path).unwrap();
    }
    let mut builder = Command::new("arduino-builder");
    builder.args(options.split_whitespace()).current_dir(folder.path(""));
    builder.arg("-build-path").arg(&built).arg("-build-cache").arg(cache);
    let done = builder.arg(format!("{sketch}/{name}.ino")).output().unwrap();
    let messages = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.success() && !messages.contains("my_model"), "{messages}");
    built.join(format!("{name}.ino.elf"))
}

fn example(folder: &Folder, name: &str) -> PathBuf {
    build(folder, &format!("libraries/my_model/examples/{name}"))
}

/// The whole lines that a program prints on an Uno.
fn lines(program: &Path, milliseconds: u32, hertz: u32) -> Vec<String> {
    let printed = simulate("atmega328p", program, milliseconds, hertz);
    printed
        .split_inclusive('\n')
        .filter_map(|it| it.strip_suffix("\r\n"))
        .map(String::from)
        .collect()
}

#[track_caller]
fn assert_passes_its_self_test(folder: &Folder) {
    let printed = lines(&example(folder, "SelfTest"), 1500, 0);
    let time = printed[0].strip_prefix("Self-test passed: 0 of ").and_then(|rest| {
        rest.split_once(" answers wrong, in ")?.1.strip_suffix(" microseconds")?.parse::<u32>().ok()
    });
    assert!(time.is_some_and(|time| time > 0), "{printed:?}");
}

#[test]
fn each_form_of_the_sketches_runs_on_an_uno_without_data_for_the_self_test() {
    // The pool's threads make the kinds, so none of them may wait for those.
    let kinds = ["detector", "polynomial value", "shapes", "events"].map(kind);
    kinds.into_par_iter().for_each(|kind| {
        let (folder, about, name) = (kind.folder(), kind.file.about(), kind.name);
        install(&folder, "");
        assert_passes_its_self_test(&folder);
        let answers = lines(&example(&folder, "Classify"), 3000, 1);
        let is_answer = |line: &String| match about.classes.len() {
            0 => line.parse::<f32>().is_ok(),
            _ => about.classes.contains(line),
        };
        assert!(!answers.is_empty() && answers.iter().all(is_answer), "{name}: {answers:?}");
    });
}

#[test]
fn a_library_cannot_take_the_name_of_a_standard_header() {
    let folder = kind("tree").folder();
    let (_, message) = folder.expect(2, "export m.arb --lang arduino -o Signal.zip");
    assert!(message.contains("--name Signal_model"), "{message}");
    folder.ok("export m.arb --lang arduino --name Signal_model -o Signal.zip");
}

#[test]
fn an_uno_records_with_the_manuals_sketch_and_then_classifies_with_the_library() {
    let folder = Folder::new();
    let sketch = blocks("cpp").into_iter().find(|block| block.contains("#define HEADER")).unwrap();
    std::fs::create_dir(folder.path("Mine")).unwrap();
    folder.write("Mine/Mine.ino", sketch.replace("x,y,z", "a,b,c").replace("20000", "4000"));
    let (recorder, motions) = (build(&folder, "Mine"), [("slow", 7), ("fast", 31)]);
    for (label, hertz) in motions {
        let record = format!("record --baud 115200 --label {label} --count 700 -o {label}.csv");
        Sketch::start(&folder, &record)
            .print(simulate("atmega328p", &recorder, 2900, hertz))
            .end(0);
    }
    let file = folder.train("slow.csv fast.csv --window 32 --model tree");
    let millihertz = file.model().window().unwrap().millihertz;
    assert!(millihertz.abs_diff(250_000) < 500, "{millihertz}");

    install(&folder, "--self-test slow.csv fast.csv");
    assert_passes_its_self_test(&folder);
    let classifier = example(&folder, "Classify");
    for (label, hertz) in motions {
        let answers = lines(&classifier, 1000, hertz);
        assert!(answers.len() >= 5 && answers.iter().all(|it| it == label), "{answers:?}");
    }
    // The library's own sketch records more of the same: 250 samples a second, under these names.
    let more = lines(&example(&folder, "Record"), 1000, 7);
    assert!(more[0] == "time_us,a,b,c" && (248..=251).contains(&more.len()), "{more:?}");
}
