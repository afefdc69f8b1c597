//! A self-test passes where the export is right, and fails where it is not.

use std::collections::BTreeSet;

use arbusto::ModelFile;
use arbusto::export::{ExportOptions, Language, Optimize, SelfTest, export};
use arbusto_model::Goal;
use arbusto_tests::{Folder, model_count};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use rayon::prelude::*;

use crate::chip::{Chip, Program};
use crate::layouts::{Layouts, named};
use crate::models::{KINDS, Kind, kind};
use crate::random::Random;
use crate::toolchain::Core;

/// What a stack frame may take beyond the model's scratch memory.
const FRAME_BYTES: usize = 512;

fn in_both_styles() -> Vec<(&'static Kind, Optimize)> {
    KINDS.iter().flat_map(|kind| [(kind, Optimize::Size), (kind, Optimize::Speed)]).collect()
}

/// The export of a kind, and the same with the other model's numbers under its self-test.
fn sound_and_tampered(kind: &Kind, language: Language, optimize: Optimize) -> [String; 2] {
    let [sound, other] = [&kind.file, &kind.other].map(|it| kind.export(it, language, optimize));
    // These mark the model in C, and the self-test in Rust.
    let (outer, inner, [start, end]) = match language {
        Language::C => (&sound, &other, ["the model itself. ----", "/* ---- The self-test."]),
        _ => (&other, &sound, ["pub const SELF_TESTS", "\n#[inline(always)]\nfn answer"]),
    };
    let marked = |text: &str| text.find(start).unwrap()..text.find(end).unwrap();
    let mut tampered = outer.clone();
    tampered.replace_range(marked(outer), &inner[marked(inner)]);
    [sound, tampered]
}

#[track_caller]
fn assert_small_frames(program: &Program, file: &ModelFile, what: &str) {
    let (frame, scratch) = (program.largest_frame(), 4 * file.model().scratch_words());
    assert!(frame <= scratch + FRAME_BYTES, "{what}: a frame of {frame} beside {scratch}");
}

/// Every kind passes within the limit on the stack with each of `flags`. With the first, it fails
/// after tampering.
fn check(chip: Chip, flags: &[&str]) {
    in_both_styles().into_par_iter().for_each(|(kind, optimize)| {
        let [sound, tampered] = sound_and_tampered(kind, Language::C, optimize);
        let what = format!("{} for {optimize:?} on {chip:?}", kind.name);
        for flags in flags {
            let (program, what) = (chip.compile(&sound, flags), format!("{what} with {flags}"));
            assert_eq!(program.wrong_answers(), 0, "{what}");
            assert_small_frames(&program, &kind.file, &what);
        }
        assert!(
            chip.compile(&tampered, flags[0]).wrong_answers() > 0,
            "{what} passes after tampering"
        );
    });
}

#[test]
fn every_kind_tests_itself_on_an_avr() {
    check(Chip::Mega, &["-O0", "-Os"]);
}

#[test]
fn every_kind_tests_itself_on_risc_v() {
    check(Chip::RiscV, &["-O0", "-O2"]);
}

#[test]
fn every_kind_tests_itself_on_risc_v_with_an_fpu() {
    check(Chip::RiscVFloat, &["-O2"]);
}

#[test]
fn every_kind_has_small_frames_on_xtensa_in_a_debug_build() {
    in_both_styles().into_par_iter().for_each(|(kind, optimize)| {
        let program = Chip::Xtensa.compile(&kind.export(&kind.file, Language::C, optimize), "-Og");
        assert_small_frames(&program, &kind.file, kind.name);
    });
}

/// An `int` has 16 bits there, which any width of link, key or weight could overflow.
#[test]
fn random_models_test_themselves_on_an_avr() {
    // Only what the writer has encoded has a speed export.
    let written = (0..).filter_map(|seed| {
        let spec = Random::new(Xoshiro256PlusPlus::seed_from_u64(seed)).spec();
        Some((named(spec.encode(Goal::Flash).ok()?), Optimize::Speed))
    });
    let mut layouts = Layouts::new(0);
    let both = written.flat_map(|case| [case, (layouts.model(), Optimize::Size)]);
    let small = both.filter(|(file, _)| file.device_bytes().len() < 900).take(model_count(24));
    Vec::from_iter(small).par_iter().enumerate().for_each(|(n, (file, optimize))| {
        let mut options = ExportOptions::default();
        (options.name, options.optimize) = (Some("m".to_owned()), *optimize);
        options.self_test = Some(SelfTest::made_up(file).unwrap());
        let program = Chip::Mega.compile(&export(file, &options).unwrap(), "-Os");
        assert_eq!(program.wrong_answers(), 0, "model {n}");
        assert_small_frames(&program, file, &format!("model {n}"));
    });
}

#[test]
fn every_kind_tests_itself_in_rust_and_links_no_panic() {
    let (folder, cases) = (Folder::new(), in_both_styles());
    let (mut modules, mut calls) = (String::new(), [String::new(), String::new()]);
    for (n, &(kind, optimize)) in cases.iter().enumerate() {
        for (at, source) in sound_and_tampered(kind, Language::Rust, optimize).iter().enumerate() {
            folder.write(&format!("m{n}_{at}.rs"), source);
            modules += &format!("mod m{n}_{at};\n");
            calls[at] += &format!("m{n}_{at}::self_test(), ");
        }
    }
    let [sound, tampered] = &calls;
    let main = format!(
        r#"{modules} #[no_mangle] extern "C" fn main() -> i32 {{
            println!("{{:?}}", [[{sound}], [{tampered}]]);
            0
        }}"#
    );
    Core::Host.rustc(&folder, &main, "");
    Core::Host.link(&folder, "liblib.a", "main");
    let printed = Core::Host.execute(&folder, &folder.path("program"));
    let [right, wrong]: [Vec<usize>; 2] = serde_json::from_str(&printed).unwrap();
    assert_eq!(right, vec![0; cases.len()]);
    assert!(!wrong.contains(&0), "{wrong:?}");

    let entry = format!(
        r#"{modules} #[no_mangle] extern "C" fn all() {{ core::hint::black_box([{sound}]); }}"#
    );
    Core::M0.rustc(&folder, &entry, "-Copt-level=s");
    Core::M0.link(&folder, "liblib.a", "all");
}

/// The answer of each case in a C header.
fn answers(header: &str) -> Vec<i32> {
    let table = header.split("test_answers[][3]").nth(1).unwrap().split("};").next().unwrap();
    let answer = |rest: &str| rest.split(',').next().unwrap().parse().unwrap();
    table.split("(uint32_t)").skip(1).map(answer).collect()
}

#[test]
fn the_cases_cover_each_answer_that_predict_gives() {
    for name in ["wide logistic", "guard", "detector", "events"] {
        let (folder, classes) = (kind(name).folder(), &kind(name).file.about().classes);
        let index = |label| classes.iter().position(|it| it == label).map_or(-1, |at| at as i32);
        let predicted = folder.ok("predict m.arb data.csv");
        let expected = BTreeSet::from_iter(predicted.lines().skip(1).map(index));
        let header = folder.ok("export m.arb --lang c --self-test data.csv -o -");
        assert!(expected.len() > 1 && answers(&header).len() <= 16, "{name}");
        assert_eq!(BTreeSet::from_iter(answers(&header)), expected, "{name}");
    }
}

#[test]
fn a_self_test_counts_its_wrong_answers_and_notices_reordered_arithmetic() {
    let export = |name| kind(name).export(&kind(name).file, Language::C, Optimize::Size);
    let header = export("tree").replacen("{ 1, (uint32_t)0,", "{ 1, (uint32_t)1,", 2);
    assert_eq!(Chip::Host.compile(&header, "-O2").wrong_answers(), 2);
    // Without its barriers, the header lets the compiler fuse products with sums.
    let fused = export("wide logistic").replace(r#"__asm__("" : ARBUSTO_M_FLOAT(value));"#, "");
    assert_eq!(Chip::RiscVFloat.compile(&fused, "-O2 -ffp-contract=off").wrong_answers(), 0);
    assert!(Chip::RiscVFloat.compile(&fused, "-O2").wrong_answers() > 0);
}

#[test]
fn one_wrong_bit_in_any_table_of_a_scorer_fails_every_case() {
    let header = kind("guard").export(&kind("guard").file, Language::C, Optimize::Size);
    let tables = header.match_indices("_FLASH = {").map(|(at, _)| at);
    let tables = Vec::from_iter(tables.take_while(|&at| at < header.find("_test_inputs").unwrap()));
    assert!(tables.len() >= 4);
    for start in tables {
        let last = start + header[start..].find(",\n};").unwrap() - 1;
        let digit = u8::from_str_radix(&header[last..=last], 16).unwrap();
        let mut damaged = header.clone();
        damaged.replace_range(last..=last, &format!("{:x}", digit ^ 1));
        let wrong = Chip::Host.compile(&damaged, "-O1").wrong_answers();
        assert_eq!(usize::from(wrong), answers(&header).len());
    }
}

#[test]
fn data_that_lacks_a_class_is_noted_and_data_that_does_not_suit_is_refused() {
    let folder = kind("tree").folder();
    let lines = kind("tree").data.lines().filter(|line| !line.ends_with("k2"));
    folder.write("some.csv", Vec::from_iter(lines).join("\n"));
    let (_, notes) = folder.expect(0, "export m.arb --lang c --self-test some.csv -o m.h");
    assert!(notes.contains("None of them has the answer \"k2\""), "{notes}");
    folder.write("other.csv", "a,b\n1,2\n");
    assert!(folder.fails("export m.arb --lang c --self-test other.csv -o m.h").contains("x0"));
    assert!(
        folder.fails("export m.arb --lang c --self-test data.csv -o data.csv").contains("input")
    );

    let mut options = ExportOptions::default();
    options.self_test = Some(SelfTest::made_up(&kind("tree").other).unwrap());
    let error = export(&kind("tree").file, &options).unwrap_err();
    assert!(error.to_string().contains("another model"), "{error}");
}

#[test]
fn an_export_names_its_origin_and_is_the_same_each_time() {
    let folder = kind("tree").folder();
    let bytes = folder.train("data.csv --model tree").device_bytes().to_vec();
    let checksum = format!("{:#010x}", u32::from_le_bytes(*bytes.last_chunk().unwrap()));
    let found = folder.json("inspect m.arb");
    assert_eq!(found["checksum"], checksum);
    let facts = [
        format!("Arbusto {}", env!("CARGO_PKG_VERSION")),
        checksum,
        format!("accuracy {:.4}", found["validation_score"].as_f64().unwrap()),
        format!("at most {} bytes", found["flash_bytes"]),
        format!("at most {} bytes", found["ram_bytes"]),
        format!("at most {} instructions", found["max_instructions"]),
    ];
    for form in ["c", "rust", "c --optimize speed", "arduino"] {
        let [first, second] = ["a", "b"].map(|path| {
            folder
                .ok(&format!("export m.arb --lang {form} --name m --self-test data.csv -o {path}"));
            folder.read(path)
        });
        assert!(first == second, "{form}");
        let text = String::from_utf8_lossy(&first);
        facts.iter().for_each(|fact| assert!(text.contains(fact), "{form} lacks {fact}"));
    }
}
