//! The report, as a browser shows it. The pages are under `target/`, because Ubuntu's Chromium
//! cannot see `/tmp`.

use std::fmt::Write;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use arbusto_tests::Folder;

/// Measures the page once it is laid out, and leaves the result in its title.
const MEASURE: &str = r#"<script>
const clipped = [...document.querySelectorAll("svg text")].filter(text => {
  const [inner, outer] = [text, text.closest("svg")].map(node => node.getBoundingClientRect());
  return text.textContent && (inner.left < outer.left - 4 || inner.right > outer.right + 4
    || inner.top < outer.top - 4 || inner.bottom > outer.bottom + 4);
});
const brightness = colour => colour.match(/\d+/g).slice(0, 3).reduce((sum, part) => sum + +part, 0);
const style = getComputedStyle(document.body);
document.title = encodeURIComponent(JSON.stringify({
  cards: [...document.querySelectorAll("h3")].map(title => title.textContent),
  clipped: clipped.map(text => text.textContent),
  too_wide: document.documentElement.scrollWidth > innerWidth,
  dark: brightness(style.backgroundColor) < brightness(style.color),
  foreign: document.querySelectorAll("img, iframe, link, a, b, [src], [href]").length,
  scripts: document.scripts.length - 1,
  text: document.body.textContent,
}));
</script>"#;

/// Opens `page.html` in headless Chromium, and checks what holds for every report.
fn shown(folder: &Folder, dark: bool) -> serde_json::Value {
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    assert!(page.len() < 1 << 20, "the page has {} bytes", page.len());
    assert!(!page.contains("NaN") && !page.contains("url("));
    // The page's own policy forbids scripts, so the measuring copy goes without it.
    assert!(page.contains("default-src 'none'"));
    folder.write("measured.html", page.replace("default-src 'none';", "") + MEASURE);
    let is_root = folder.path("").metadata().unwrap().uid() == 0;
    let works = |browser: &&str| {
        Command::new(browser).arg("--version").output().is_ok_and(|done| done.status.success())
    };
    let browser = ["chromium", "google-chrome", "chromium-browser"].into_iter().find(works);
    let done = Command::new(browser.expect("Chromium is installed"))
        .args(["--headless", "--disable-gpu", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--window-size=1250,900", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"))
        .args(dark.then_some("--force-dark-mode"))
        .arg(format!("--user-data-dir={}", folder.path("profile").display()))
        .arg(format!("file://{}", folder.path("measured.html").display()))
        .output();
    let dom = String::from_utf8(done.unwrap().stdout).unwrap();
    let title = dom.split(['<', '>']).skip_while(|part| *part != "title").nth(1).expect("a title");
    let mut pieces = title.split('%');
    let mut bytes = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        bytes.extend(piece[2..].bytes());
    }
    let found: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
    assert_eq!(found["clipped"], serde_json::json!([]));
    assert_eq!((&found["too_wide"], &found["dark"]), (&false.into(), &dark.into()));
    assert_eq!((&found["foreign"], &found["scripts"]), (&0.into(), &0.into()));
    found
}

#[track_caller]
fn assert_cards(found: &serde_json::Value, titles: &[&str]) {
    for &title in titles {
        assert!(
            found["cards"].as_array().unwrap().contains(&title.into()),
            "{title}: {}",
            found["cards"]
        );
    }
}

/// Trains with `options` on a file and reports on the same file.
fn report(folder: &Folder, data: &str, options: &str) {
    folder.ok(&format!("train {data} {options} -o m.arb"));
    folder.ok(&format!("report m.arb {data} -o page.html"));
}

#[test]
fn a_tree_gets_its_scores_regions_diagram_and_pruning_curve() {
    let folder = Folder::within(env!("CARGO_TARGET_TMPDIR"));
    report(&folder, "data/ring_train.csv", "--model tree");
    let found = shown(&folder, false);
    assert_cards(&found, &["Confusion matrix", "ROC", "Precision and recall", "Decision regions"]);
    assert_cards(&found, &["Tree", "Pruning", "On each board"]);
    let accuracy = folder.json("evaluate m.arb data/ring_train.csv")["accuracy"].as_f64().unwrap();
    assert!(found["text"].as_str().unwrap().contains(&format!("accuracy{accuracy:.4}")));
}

#[test]
fn logistic_regression_gets_weights_sigmoid_and_cost_in_the_dark() {
    let folder = Folder::within(env!("CARGO_TARGET_TMPDIR"));
    report(&folder, "data/iris_two_class.csv", "--model logistic");
    assert_cards(&shown(&folder, true), &["Weights", "Sigmoid", "Cost"]);
}

#[test]
fn a_search_for_a_regression_gets_predicted_against_actual_and_its_trade_off() {
    let folder = Folder::within(env!("CARGO_TARGET_TMPDIR"));
    let rows = (0..300).map(|row| f64::from(row * 37 % 300) / 7.0);
    let rows: String =
        rows.map(|x| format!("{x:.2},{:.3}\n", 101_325.0 + (x / 5.0).sin())).collect();
    folder.write("wave.csv", format!("x,label\n{rows}"));
    report(&folder, "wave.csv", "--task regress --features x --flash 2KiB");
    let found = shown(&folder, false);
    assert_cards(&found, &["Predicted against actual", "Score against flash"]);
    assert!(!found["text"].as_str().unwrap().contains("baseline of -0.0000"));
}

#[test]
fn the_regions_of_a_windowed_model_are_in_the_units_of_its_samples() {
    let folder = Folder::within(env!("CARGO_TARGET_TMPDIR"));
    let sample = |row: u32| {
        let level = 1 + row / 320;
        format!("{:.2},level{level}\n", f64::from(level) + f64::from(row * 37 % 41) / 100.0)
    };
    folder.write("levels.csv", format!("volts,label\n{}", String::from_iter((0..640).map(sample))));
    folder.ok("train levels.csv --window 16 --model tree -o m.arb");
    folder.ok("report m.arb levels.csv --plot volts_min,volts_max -o page.html");
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    let windows = page.split("<figure").find(|card| card.contains("Example windows")).unwrap();
    // Each class has three windows and a spectrum.
    assert_eq!(windows.matches("class=\"trace\"").count(), 2 * 4);
    assert!(windows.contains(">level2<") && windows.contains(">15 samples<"), "{windows}");
    assert_cards(&shown(&folder, false), &["Example windows"]);
    let regions = page.split("<figure").find(|card| card.contains("Decision regions")).unwrap();
    let ticks: Vec<f64> = regions.split(['<', '>']).filter_map(|text| text.parse().ok()).collect();
    assert!(ticks.len() > 4 && ticks.iter().all(|tick| (0.9..2.5).contains(tick)), "{ticks:?}");
}

#[test]
fn many_classes_and_columns_stay_readable_and_markup_in_names_stays_text() {
    let folder = Folder::within(env!("CARGO_TARGET_TMPDIR"));
    let mut text: String =
        (0..300).map(|column| format!("<b>a rather long column name {column}</b>,")).collect();
    text += "label\n";
    for row in 0..400 {
        (0..300).for_each(|column| {
            write!(text, "{},", (row % 40 * (column + 1) + row / 40) % 53).unwrap()
        });
        writeln!(text, "</title></svg><script>alert({})</script>", row % 40).unwrap();
    }
    folder.write("wide.csv", text);
    report(&folder, "wide.csv", "--model forest --trees 10 --validate oob");
    let found = shown(&folder, true);
    assert_cards(&found, &["Impurity importance", "Permutation importance", "Out-of-bag error"]);
    assert!(found["text"].as_str().unwrap().contains("</title></svg><script>alert(7)</script>"));
}

#[test]
fn a_mistyped_column_gets_a_suggestion_and_the_input_is_never_overwritten() {
    let folder = Folder::within(env!("CARGO_TARGET_TMPDIR"));
    folder.ok("train data/breast_cancer_train.csv --model tree -o m.arb");
    let command = "report m.arb data/breast_cancer_test.csv";
    let message = folder.fails(&format!("{command} --plot mean_radios,mean_area -o page.html"));
    assert!(message.contains("did you mean \"mean_radius\""), "{message}");
    let before = folder.read("m.arb");
    assert!(!folder.command(&format!("{command} -o m.arb")).output().unwrap().status.success());
    assert_eq!(folder.read("m.arb"), before);
}
