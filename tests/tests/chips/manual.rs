//! The manual's C compiles, as C++ too, and it shows the library's own sketch.

use arbusto_tests::{Folder, root};

use crate::models::kind;
use crate::toolchain::{WARNINGS, run};

/// The manual's blocks of code in a language.
pub fn blocks(language: &str) -> Vec<String> {
    let paths = root().join("docs").read_dir().unwrap().map(|file| file.unwrap().path());
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let manual: String = pages.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let blocks = manual.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks.filter(|(tag, _)| *tag == language).map(|(_, body)| body.to_owned()).collect()
}

#[test]
fn the_examples_that_include_an_export_compile_as_c_and_as_cpp() {
    let folder = Folder::new();
    let models = [
        ("digits", "forest"),
        ("watch", "statistics"),
        ("gestures", "events"),
        ("pump", "detector"),
        ("thermistor", "forest value"),
    ];
    for (name, model) in models {
        kind(model).file.save(folder.path("m.arb")).unwrap();
        folder.write("data.csv", &kind(model).data);
        folder.ok(&format!("export m.arb --lang c --self-test data.csv -o {name}.h"));
    }
    let examples = Vec::from_iter(blocks("c").into_iter().filter(|it| it.contains("#include \"")));
    assert!(examples.len() >= models.len());
    for example in examples {
        folder
            .write("example.c", format!("void show(const char *), act(const char *);\n{example}"));
        for compiler in ["gcc -std=c99", "g++ -std=c++11"] {
            run(&folder, &format!("{compiler} {WARNINGS} -Wconversion -fsyntax-only example.c"));
        }
    }
}

#[test]
fn the_sketch_for_recording_is_that_of_the_library() {
    let sketch = std::fs::read_to_string(root().join("host-trainer/src/export/arduino/Record.ino"));
    assert!(blocks("cpp").contains(&sketch.unwrap()), "copy Record.ino into docs/arduino.md");
}
