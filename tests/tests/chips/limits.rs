//! Large tables on an AVR are read right, or stop the build with the reason.

use std::process::Command;

use arbusto::ModelFile;
use arbusto::export::{ExportOptions, SelfTest, export};
use arbusto_model::about::{About, ColumnInfo};
use arbusto_model::spec::{Head, IntegerLinear, Output, Spec};
use arbusto_model::{Goal, InputType, Probability};
use arbusto_tests::Folder;

use crate::chip::Chip;

/// The header of a linear model whose weights take 2,000 bytes for each class. Its self-test takes
/// 2,000 bytes or more.
fn header(name: &str, classes: u16) -> String {
    let weight = |at: usize| (at * at % 601) as i16 - 300;
    let weights = (0..1000 * usize::from(classes)).map(weight).collect();
    let (limit, products, bias) = (i16::MAX, vec![], vec![0; classes.into()]);
    let linear = IntegerLinear { keys: None, limit, products, weights, bias, divisor: 1024.0 };
    let probability = Probability::Softmax;
    let spec = Spec {
        input: InputType::U8,
        columns: 1000,
        missing: vec![],
        window: None,
        head: Head::IntegerLinear(linear),
        output: Output::Class { classes, probability, cut: 0.0, min_confidence: 0.0 },
    };
    let (columns, classes) =
        (vec![ColumnInfo::default(); 1000], vec![String::new(); classes.into()]);
    let about = About { columns, classes, ..About::default() };
    let file = ModelFile::encode(&spec, Goal::Flash, about).unwrap();
    let mut options = ExportOptions::default();
    options.name = Some(name.to_owned());
    options.self_test = Some(SelfTest::made_up(&file).unwrap());
    export(&file, &options).unwrap()
}

fn build_error(source: &str) -> String {
    let folder = Folder::new();
    folder.write("all.c", source);
    let mut gcc = Command::new("avr-gcc");
    gcc.args("-mmcu=atmega2560 -Os -c all.c".split(' ')).current_dir(folder.path(""));
    let built = gcc.output().unwrap();
    assert!(!built.status.success());
    String::from_utf8(built.stderr).unwrap()
}

#[test]
fn a_model_is_read_right_beside_64_kib_of_other_data_in_program_memory() {
    let others = r#"__asm__(".section .progmem.data, \"a\"\n .skip 65536\n .text");"#;
    assert_eq!(
        Chip::Mega.compile(&format!("{others}\n{}", header("m", 16)), "-Os").wrong_answers(),
        0
    );
}

#[test]
fn tables_that_an_avr_cannot_reach_stop_the_build_with_the_reason() {
    let error = build_error(&header("m", 17));
    assert!(error.contains("a table of 34000 bytes, and an AVR allows 32767"), "{error}");
    let error = build_error(&(header("a", 16) + &header("b", 16)));
    assert!(error.contains("exceed the 60 KiB that an AVR can read"), "{error}");
}
