//! Folders, patterns, and the labels and groups in paths.

use arbusto::Silent;
use arbusto::table::{self, ColumnOptions, LabelOptions};
use arbusto_tests::{Folder, csv};

/// A folder with a recording of four rows in each of these files. Its `u` tells their places apart.
fn recordings(files: &[&str]) -> Folder {
    let folder = Folder::new();
    for (at, name) in files.iter().enumerate() {
        std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, csv("u,v", 4, |row| format!("{at}.{row},{}.{at}5", row * 3 % 4)));
    }
    folder
}

fn classes(folder: &Folder, arguments: &str) -> Vec<String> {
    folder.fit(&format!("{arguments} --model tree --prune none")).about().classes.clone()
}

#[test]
fn each_subfolder_is_a_class_in_later_commands_too() {
    let folder = recordings(&[
        "d/idle/1.csv",
        "d/idle/2.csv",
        "d/walk/1.csv",
        "d/walk/2.csv",
        "d/.old/1.csv",
    ]);
    folder.write("d/README.md", "Four recordings.");
    assert_eq!(classes(&folder, "d"), ["idle", "walk"]);
    for (data, rows) in [("d", 16), ("d/*/2.csv", 8), ("d/walk", 8), ("d/**/1.csv", 8)] {
        assert_eq!(
            (folder.score(data, "rows"), folder.score(data, "accuracy")),
            (rows.into(), 1.0),
            "{data}"
        );
    }
    assert!(folder.fails("predict m.arb d -o d/idle/1.csv").contains("is an input"));
    assert!(folder.fails("predict m.arb d/*.wav").contains("no file"));
}

#[test]
fn folders_that_may_or_may_not_be_classes_need_an_option() {
    let folder = recordings(&[
        "d/idle/001.csv",
        "d/idle/002.csv",
        "d/walk/001.csv",
        "e/a/x/1.csv",
        "e/b/y/1.csv",
    ]);
    for arguments in ["d/*/* --label-from-filename", "d/idle d/walk", "e"] {
        assert!(
            folder.fails(&format!("train {arguments} -o m.arb")).contains("--paths"),
            "{arguments}"
        );
    }
    assert_eq!(classes(&folder, "e --paths {label}/*/*"), ["a", "b"]);
    let people = recordings(&["ann/idle.csv", "ann/walk.csv", "bob/idle.csv"]);
    assert_eq!(classes(&people, "ann bob --label-from-filename"), ["idle", "walk"]);
}

#[test]
fn numbered_names_are_refused_with_a_pattern_for_each_reading() {
    for (first, second, class) in
        [("up_1", "up_2", "up"), ("idle1", "idle2", "idle"), ("a_b_1", "a_b_20_3", "a_b")]
    {
        let folder = recordings(&[
            &format!("d/{first}.csv"),
            &format!("d/{second}.csv"),
            &format!("d/z{first}.csv"),
        ]);
        let message = folder.fails("train d --label-from-filename -o m.arb");
        let patterns: Vec<_> = message.split('\'').skip(1).step_by(2).collect();
        assert_eq!(
            classes(&folder, &format!("d --paths {}", patterns[0])),
            [class.to_owned(), format!("z{class}")]
        );
        assert_eq!(
            classes(&folder, &format!("d --paths {}", patterns[1])),
            [first, second, &format!("z{first}")]
        );
    }
}

#[test]
fn paths_give_groups_and_each_file_is_a_recording() {
    let folder = recordings(&["on/ann_1.CSV", "on/bob_1.csv", "on/bob_2.csv"]);
    let read = |pattern: &str| {
        let labels = LabelOptions { paths: Some(pattern.to_owned()), ..LabelOptions::default() };
        let columns = ColumnOptions { labels, ..ColumnOptions::default() };
        table::read(&[folder.path("on")], &Default::default(), &columns, &Silent)
    };
    let data = read("{label}/{group}_*.csv").unwrap().data;
    assert_eq!((data.classes(), &data.recordings[..]), (&["on".to_owned()][..], &[0, 4, 8][..]));
    let groups = data.groups.unwrap();
    assert_eq!(
        (groups.names.join(" "), groups.ids[3], groups.ids[4]),
        ("ann bob".to_owned(), 0, 1)
    );
    assert!(
        read("{label}-*").unwrap_err().to_string().contains("ann_1.CSV: the path does not match")
    );
    assert!(read("{class}/*").unwrap_err().to_string().contains("only {label} and {group}"));
}

#[test]
fn a_training_and_a_testing_folder_are_not_taken_for_classes() {
    let folder = Folder::new();
    for set in ["training", "testing"] {
        std::fs::create_dir_all(folder.path(&format!("export/{set}"))).unwrap();
        folder.write(&format!("export/{set}/up.1.csv"), "u,v\n1,2\n3,4\n5,6\n");
    }
    assert!(folder.fails("train export -o m.arb").contains("--test"));
}
