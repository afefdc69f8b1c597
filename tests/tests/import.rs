//! Files from skl2onnx and onnxmltools against onnxruntime's answers, both of which
//! `benchmarks/make_onnx_fixtures.py` has written to `tests/onnx`.

use std::fs;
use std::path::PathBuf;

use arbusto::import::{ImportOptions, import, import_bytes};
use arbusto::{Evaluator, ModelFile, Silent};
use arbusto_model::spec::{Head, Spec};
use arbusto_model::{InputType, Prediction};
use arbusto_tests::{Folder, root};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;

const COLUMNS: usize = 4;

fn fixture(name: &str, extension: &str) -> PathBuf {
    root().join("tests/onnx").join(name).with_extension(extension)
}

fn names() -> Vec<String> {
    let paths = fs::read_dir(fixture("", "")).unwrap().map(|entry| entry.unwrap().path());
    let name = |path: PathBuf| Some(path.file_name()?.to_str()?.strip_suffix(".onnx")?.to_owned());
    let mut names: Vec<_> = paths.filter_map(name).collect();
    names.sort();
    assert!(names.len() > 50);
    names
}

fn imported(name: &str, input: InputType) -> ModelFile {
    let mut options = ImportOptions::default();
    options.input = input;
    import(&fixture(name, "onnx"), &options, &Silent).unwrap_or_else(|it| panic!("{name}: {it}"))
}

/// A folder that holds the fixture as `in.onnx`.
fn folder(name: &str) -> Folder {
    let folder = Folder::new();
    folder.write("in.onnx", fs::read(fixture(name, "onnx")).unwrap());
    folder
}

fn assert_answers_as_onnxruntime(name: &str, input: InputType) {
    let file = imported(name, input);
    let mut evaluator = Evaluator::new(file.model());
    let numbers = |cells: &[&str]| cells.iter().map(|it| it.parse().unwrap()).collect::<Vec<f32>>();
    for line in fs::read_to_string(fixture(name, "csv")).unwrap().lines() {
        let cells: Vec<_> = line.split(',').collect();
        let (answer, expected) = (cells[COLUMNS], numbers(&cells[COLUMNS + 1..]));
        match evaluator.load(numbers(&cells[..COLUMNS])).unwrap().predict().unwrap() {
            Prediction::Value(value) => {
                let expected: f32 = answer.parse().unwrap();
                let allowed = 2e-6 + 3e-7 * expected.abs();
                assert!((value - expected).abs() <= allowed, "{name}: {value} for {line}");
            }
            Prediction::Class(class) => {
                let label = &file.about().classes[usize::from(class)];
                let top = expected.iter().copied().fold(f32::MIN, f32::max);
                let tie = expected.iter().filter(|&&other| top - other < 1e-6).count() > 1;
                assert!(label == answer || tie, "{name}: {label} for {line}");
                // These sources give scores in place of probabilities.
                if !name.starts_with("scores_") {
                    let found = evaluator.probabilities().unwrap();
                    let close = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= 1e-5);
                    assert!(close && found.len() == expected.len(), "{name}: {found:?} for {line}");
                }
            }
            Prediction::Unknown => panic!("{name}: unknown for {line}"),
        }
    }
}

#[test]
fn every_model_gives_onnxruntimes_answers() {
    for name in names() {
        assert_answers_as_onnxruntime(&name, InputType::F32);
    }
}

#[test]
fn integer_inputs_give_the_same_answers() {
    for name in ["grown_forest_three", "xgboost_bytes", "logistic_unscaled", "linear_value"] {
        assert_answers_as_onnxruntime(name, InputType::U8);
        assert_answers_as_onnxruntime(name, InputType::I16);
    }
}

#[test]
fn trees_need_floating_point_only_where_integers_would_lose_digits() {
    let head = |name| Spec::decode(&imported(name, InputType::F32).model()).unwrap().head;
    for name in ["grown_forest_two", "grown_forest_three"] {
        assert!(matches!(head(name), Head::Vote { .. }), "{name}");
    }
    assert!(matches!(head("tree_three"), Head::Frequencies { .. }));
    for name in ["forest_two", "forest_three", "xgboost_three", "lightgbm_two", "boosting_value"] {
        assert!(matches!(head(name), Head::IntegerSum(_)), "{name}");
    }
}

#[test]
fn unsupported_models_are_refused_by_name_with_a_remedy() {
    for (name, cause, remedy) in [
        ("float64", "float64", "FloatTensorType"),
        ("normalizer", "Normalizer", "scalers"),
        ("pca", "such as PCA", "columns themselves"),
        ("naive_bayes", "naive Bayes", "LogisticRegression"),
        ("kernel_svm", "SVMRegressor", "LinearSVR"),
        ("two_targets", "2 values", "one model for each"),
        ("poisson", "Exp", "objective"),
    ] {
        let folder = folder(&format!("refused/{name}"));
        let message = folder.fails("import in.onnx -o out.arb");
        assert!(message.contains(cause) && message.contains(remedy), "{message}");
        assert!(!folder.path("out.arb").exists());
    }
    assert!(Folder::new().fails("import data/ring_test.csv -o out.arb").contains("not an ONNX"));
}

#[test]
fn the_command_prints_what_inspect_prints_and_says_what_the_file_lacks() {
    let folder = folder("extra_trees");
    let printed = folder.json("import in.onnx -o out.arb");
    assert_eq!(printed, folder.json("inspect out.arb"));
    assert_eq!(printed["classes"], json!(["arrêt", "idle", "walk"]));
    assert_eq!(printed["trees"], 4);
    let (_, notes) = folder.expect(0, "import in.onnx -o out.arb");
    assert!(notes.contains("missing value") && notes.contains("by position"), "{notes}");
}

#[test]
fn names_are_given_in_the_models_order_and_must_fit_it() {
    let folder = folder("forest_two");
    let printed = folder.json("import in.onnx -o out.arb --features a,b,c,größe --classes -1,up");
    assert_eq!(printed["features"], json!(["a", "b", "c", "größe"]));
    assert_eq!(printed["classes"], json!(["-1", "up"]));
    assert!(folder.fails("import in.onnx -o out.arb --features a,b").contains("has 4 columns"));
    assert!(folder.fails("import in.onnx -o out.arb --classes a,b,c").contains("has 2 classes"));
    folder.expect(2, "import in.onnx -o out.arb --classes a,a");
    folder.expect(2, "import in.onnx -o out.arb --input u8 --missing -1");
}

#[test]
fn a_table_may_have_truth_values_for_the_classes_0_and_1() {
    let folder = folder("xgboost_two");
    assert!(folder.expect(0, "import in.onnx -o m.arb").1.contains("--classes False,True"));
    let answers = fs::read_to_string(fixture("xgboost_two", "csv")).unwrap();
    let row = |line: &str| {
        let cells: Vec<_> = line.split(',').collect();
        let truth = if cells[COLUMNS] == "1" { "True" } else { "False" };
        format!("{},{truth}\n", cells[..COLUMNS].join(","))
    };
    let rows: String = answers.lines().take(24).map(row).collect();
    folder.write("t.csv", format!("a,b,c,d,label\n{rows}"));
    assert_eq!(folder.json("evaluate m.arb t.csv")["accuracy"], 1.0);
}

#[test]
fn a_data_frames_column_names_are_kept() {
    let printed = folder("forest_frame").json("import in.onnx -o out.arb");
    assert_eq!(printed["features"], json!(["tilt", "level", "strain", "pressure"]));
}

#[test]
fn a_reserved_value_goes_the_way_of_nan() {
    let mut options = ImportOptions::default();
    (options.input, options.missing) = (InputType::I16, vec![-1.0]);
    let file = import(&fixture("xgboost_two", "onnx"), &options, &Silent).unwrap();
    let floats = imported("xgboost_two", InputType::F32);
    let [mut marked, mut floats] = [&file, &floats].map(|file| Evaluator::new(file.model()));
    for column in 0..COLUMNS {
        let mut row = [1.0, 55.0, 0.0, 900.0];
        row[column] = f32::NAN;
        let expected = floats.load(row).unwrap().probabilities().unwrap();
        row[column] = -1.0;
        assert_eq!(marked.load(row).unwrap().probabilities().unwrap(), expected);
    }
}

#[test]
fn the_onnx_file_is_never_overwritten() {
    let folder = folder("tree_two");
    folder.fails("import in.onnx -o in.onnx");
    assert_eq!(folder.read("in.onnx"), fs::read(fixture("tree_two", "onnx")).unwrap());
}

#[test]
fn damaged_files_give_an_error_or_a_model_that_runs() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for name in names() {
        let whole = fs::read(fixture(&name, "onnx")).unwrap();
        let load = |bytes| import_bytes(bytes, &ImportOptions::default(), &Silent);
        assert!(load(whole[..whole.len() / 2].to_vec()).is_err(), "{name}");
        for _ in 0..300 {
            let mut bytes = whole.clone();
            for _ in 0..random.random_range(1..4) {
                let top = if random.random() { 4 } else { u8::MAX };
                bytes[random.random_range(0..whole.len())] = random.random_range(0..=top);
            }
            if let Ok(file) = load(bytes) {
                let row = vec![1.0; file.model().columns()];
                Evaluator::new(file.model()).load(row).unwrap().predict().unwrap();
            }
        }
    }
}

#[test]
fn a_model_is_not_written_among_the_results() {
    let folder = folder("tree_three");
    for output in ["-", "/dev/stdout"] {
        let (results, message) = folder.expect(2, &format!("import in.onnx -o {output}"));
        assert!(results.is_empty() && message.contains("-o needs a file"), "{message}");
    }
}

#[test]
fn an_index_or_a_label_before_the_features_does_not_shift_them() {
    let folder = folder("tree_three");
    folder.ok("import in.onnx -o m.arb");
    let rows = ["7.01,-1.99,1.18,0.44", "2.51,-4.21,-1.24,-2.25", "-3.22,-2.53,-1.54,-0.86"];
    let write = |header: &str, before: &str, after: &str| {
        let rows = rows.map(|row| format!("{before}{row}{after}\n")).concat();
        folder.write("t.csv", format!("{header}\n{rows}"));
    };
    write("a,b,c,d", "", "");
    let answers = folder.ok("predict m.arb t.csv --proba");
    for (header, before, after, is_noted) in [
        (",a,b,c,d", "1,", "", false),
        ("class,a,b,c,d", "1,", "", false),
        (",a,b,c,d,target", "1,", ",0", false),
        ("a,b,c,d,species", "", ",0", true),
    ] {
        write(header, before, after);
        let (found, notes) = folder.expect(0, "predict m.arb t.csv --proba");
        assert_eq!((&found, notes.contains("the label")), (&answers, is_noted), "{header}");
    }
    write("time,a,b,c,d", "1,", "");
    assert!(folder.fails("predict m.arb t.csv").contains("\"time\" or \"d\""));
}
