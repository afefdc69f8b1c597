//! Exports and the evaluator inside whole programs, as users build them.

use std::process::Command;

use arbusto::ModelFile;
use arbusto_tests::{Folder, root};

use crate::toolchain::{Core, WARNINGS, run, succeed, target_folder};

/// A model whose columns, categories and classes all have these names.
fn with_names(names: &[String]) -> Folder {
    let folder = Folder::new();
    let header: String = (0..names.len()).map(|at| format!("x{at},")).collect();
    let row = |at| format!("{}{at}\n", format!("{at},").repeat(names.len()));
    let rows: String = (0..names.len()).map(row).collect();
    folder.write("rows.csv", format!("{header}label\n{}", rows.repeat(3)));
    folder.ok("train rows.csv --model tree --task classify --validate none -o model.arb");
    let file = ModelFile::open(folder.path("model.arb")).unwrap();
    let mut about = file.about().clone();
    about.columns.iter_mut().zip(names).for_each(|(column, name)| column.name.clone_from(name));
    about.columns[0].categories = names.to_vec();
    about.classes = names.to_vec();
    let renamed = ModelFile::new(file.device_bytes().to_vec(), about).unwrap();
    renamed.save(folder.path("model.arb")).unwrap();
    folder
}

#[test]
fn any_name_stays_text_and_two_models_share_a_program() {
    let names = [
        "int",
        "a*/b",
        "größe",
        "what??/",
        "\"; exit(1); \"",
        "back\\",
        "two\nlines",
        "\u{202e}bidi",
        "{{ 1 }} $ $$",
        "names",
        "INT",
        "é1",
        "温度",
        &"long".repeat(1100),
        "before\0after",
    ];
    let names = names.map(String::from);
    let folder = with_names(&names);
    let expected: String = names.iter().map(|name| format!("{name}|").repeat(3)).collect();

    folder.ok("export model.arb --lang c -o small.h");
    folder.ok("export model.arb --lang c --optimize speed --name fast -o other.h");
    folder.write(
        "main.c",
        r#"#include <stdio.h>
        #include "small.h"
        #include "other.h"
        #include "small.h"
        enum { small_walk, small_count, fast_score };
        int fast_read(void);
        int main(void) {
            const small_feature_t x[SMALL_COLUMNS] = {0};
            for (int i = 0; i < SMALL_COLUMNS; i++)
                printf("%s|%s|%s|", small_column_name(i), fast_class_name(i),
                    small_category_name(SMALL_COLUMN_INT, i));
            return small_predict(x) != fast_predict(x) || *small_class_name(-1);
        }"#,
    );
    for compiler in ["gcc -std=c99", "g++ -std=c++11"] {
        run(&folder, &format!("{compiler} {WARNINGS} -Wconversion main.c -o program"));
        let printed = Core::Host.execute(&folder, &folder.path("program"));
        assert_eq!(printed, expected.replace('\0', r"\0"));
    }

    folder.ok("export model.arb --lang rust -o small.rs");
    let source = r#"mod small;
        #[no_mangle]
        extern "C" fn main() -> i32 {
            use small::*;
            for i in 0..COLUMNS {
                print!("{}|{}|{}|", COLUMN_NAMES[i], CLASS_NAMES[i], CATEGORY_NAMES[COLUMN_INT][i]);
            }
            std::io::Write::flush(&mut std::io::stdout()).map_or(1, |()| 0)
        }"#;
    Core::Host.rustc(&folder, source, "");
    Core::Host.link(&folder, "liblib.a", "main");
    assert_eq!(Core::Host.execute(&folder, &folder.path("program")), expected);
}

#[test]
fn no_name_steers_the_terminal() {
    let folder = with_names(&["a\u{202e}b".into(), "c\u{2067}\u{1b}[2J".into()]);
    let printed = folder.ok("inspect model.arb");
    assert!(printed.contains(r"a\u{202e}b"), "{printed}");
    assert!(!printed.contains(['\u{202e}', '\u{2067}', '\u{1b}']), "{printed}");
}

#[test]
fn a_bad_prefix_and_overwriting_the_model_are_refused() {
    let folder = with_names(&["a".into(), "b".into()]);
    let (_, error) = folder.expect(2, "export model.arb --lang c --name 3d -o model.h");
    assert!(error.contains("--name") && !folder.path("model.h").exists(), "{error}");
    assert!(folder.fails("export model.arb --lang c -o model.arb").contains("input"));
}

#[test]
fn the_linked_loader_and_evaluator_have_no_path_to_a_panic() {
    let source = r#"use arbusto_model::{Model, Value};
        use core::hint::black_box as any;
        fn calls<T: Value>(model: &Model<'_>) {
            any(model.predict::<T>(any(&[]), any(&mut [])).is_ok());
            any(model.probabilities::<T>(any(&[]), any(&mut []), any(&mut [])).is_ok());
            any(model.push::<T>(any(&[]), any(&mut []), any(&mut [])).is_ok());
        }
        #[no_mangle]
        extern "C" fn evaluator(model: *const ()) {
            let model = unsafe { &*model.cast() };
            calls::<u8>(model);
            calls::<i16>(model);
            calls::<f32>(model);
        }
        #[no_mangle]
        extern "C" fn loader() { any(&Model::load(any(&[]))); }
        #[no_mangle]
        extern "C" fn can_panic(index: usize) -> u8 { any(&[1][..])[index] }"#;
    let folder = Folder::new();
    for core in [Core::M0, Core::M4F] {
        // Without link-time optimisation, the loader keeps a check in postcard that cannot fail.
        core.rustc(&folder, source, "-Copt-level=s -Clto=fat -Ccodegen-units=1");
        core.link(&folder, "-Wl,-u,loader liblib.a", "evaluator");
        // The same check does catch a function that can panic.
        let control = std::panic::catch_unwind(|| core.link(&folder, "liblib.a", "can_panic"));
        assert!(control.is_err());
    }
}

#[test]
fn the_example_classifies_in_qemu_with_a_loaded_and_a_compiled_model() {
    for (program, has_loader) in [("loaded", true), ("compiled", false)] {
        let target = target_folder().join("examples");
        let mut cargo = Command::new("timeout");
        cargo.args(["600", env!("CARGO"), "run", "--locked", "--release", "--bin", program]);
        cargo.env("CARGO_TARGET_DIR", &target).current_dir(root().join("examples/embedded"));
        // The classes of the first and the last row of the iris file.
        assert_eq!(succeed(&mut cargo), "class 0\nclass 1\n");
        let elf = std::fs::read(target.join("thumbv6m-none-eabi/release").join(program)).unwrap();
        assert_eq!(elf.windows(4).any(|bytes| bytes == b"ARBU"), has_loader);
    }
}

#[test]
fn a_forest_finds_the_class_of_floats_without_a_floating_point_routine() {
    let folder = Folder::new();
    folder.ok("train data/breast_cancer_train.csv --model forest --trees 5 -o m.arb");
    folder.ok("export m.arb --lang rust -o m.rs");
    let source = r#"#[allow(dead_code)] mod m;
        #[no_mangle]
        extern "C" fn class(x: &[f32; 30]) { core::hint::black_box(m::predict(x)); }
        #[no_mangle]
        extern "C" fn compares(x: f32) -> bool { x < 1.5 }"#;
    Core::M0.rustc(&folder, source, "-Copt-level=s");
    for (entry, has_routine) in [("class", false), ("compares", true)] {
        Core::M0.link(&folder, "liblib.a", entry);
        let symbols = run(&folder, "arm-none-eabi-nm program");
        let routine = |name: &str| name.starts_with("__aeabi_f") || name.ends_with("sf2");
        assert_eq!(symbols.split_whitespace().any(routine), has_routine, "{symbols}");
    }
}
