//! What each feature is taken for.

use arbusto::model::InputType;
use arbusto::table::{ColumnOptions, LeftOut, Omission, ReadOptions};
use arbusto_tests::csv;

use crate::{names, read, read_with, refused};

fn missing(value: &str) -> ReadOptions {
    ReadOptions { missing: vec![value.to_owned()], ..ReadOptions::default() }
}

#[test]
fn timestamps_ids_and_remarks_are_left_out_unless_asked_for() {
    let text = csv("when,Time (ms),id,epoch,serial,note,x,label", 30, |row| {
        let (ms, epoch, x) = (row * 20, 1_700_000_000 + row, row * 7 % 5);
        format!("2024-03-01 10:00:{row:02},{ms},{row},{epoch},SN{row},checked,{x},{}", row % 2)
    });
    assert_eq!(names(&read(&text)), ["x"]);
    let columns = ColumnOptions { features: vec!["X,3".to_owned()], ..ColumnOptions::default() };
    assert_eq!(names(&read_with(&text, &ReadOptions::default(), &columns).unwrap()), ["x", "id"]);
}

#[test]
fn a_sorted_measurement_is_learned_from() {
    assert_eq!(names(&read("x,y\n0,a\n1,b\n")), ["x"]);
    assert_eq!(names(&read("x,c,y\n100,5,a\n101,5,a\n102,5,b\n103,5,b\n")), ["x", "c"]);
    assert_eq!(names(&read(csv("x,label", 500, |row| format!("{row},{}", row / 250)))), ["x"]);
    let sweep = csv("rpm,x,label", 500, |row| format!("{},{},{}", row * 10, row % 7, row / 250));
    assert_eq!(names(&read(sweep)), ["rpm", "x"]);
}

#[test]
fn missing_values_match_by_value_and_by_their_usual_names() {
    let text = "x,label\nNaN,a\n1,a\n-200.0,b\nNA,a\n?,b\n,a\n2,b\n3,-200\n";
    let table = read_with(text, &missing("-200"), &ColumnOptions::default()).unwrap();
    assert_eq!(
        format!("{:?}", table.data.columns[0].values),
        "[NaN, 1.0, NaN, NaN, NaN, NaN, 2.0]"
    );
    assert_eq!(table.summary.unlabelled, 1);
}

#[test]
fn an_empty_cell_is_no_category_but_none_is() {
    let column = &read("c,label\nred,a\nNone,b\n,a\ngreen,b\nred,a\n").data.columns[0];
    assert_eq!(column.info.categories, ["None", "green", "red"]);
    assert_eq!(format!("{:?}", column.values), "[2.0, 0.0, NaN, 1.0, 2.0]");
}

#[test]
fn no_category_gets_an_index_that_the_device_takes_for_missing() {
    let text = "c,x,label\nred,0,a\ngreen,5,b\nred,6,a\n";
    let table = read_with(text, &missing("0"), &ColumnOptions::default()).unwrap();
    assert_eq!(table.data.columns[0].values, [2.0, 1.0, 2.0]);
}

#[test]
fn numbers_with_units_do_not_become_categories() {
    refused(csv("u,label", 30, |row| format!("{row}.5 V,{}", row % 2)), &["\"0.5 V\"", "unit"]);
}

#[test]
fn a_value_that_the_input_type_cannot_hold_is_refused_by_name() {
    let columns = ColumnOptions { input: InputType::I16, ..ColumnOptions::default() };
    for (cell, cause) in [("40000", "does not fit"), ("1.5", "does not fit"), ("", "--missing")] {
        let text = format!("x,label\n1,a\n{cell},b\n");
        let message = read_with(text, &ReadOptions::default(), &columns).unwrap_err();
        assert!(message.contains("line 3, column 1") && message.contains(cause), "{message}");
    }
}

#[test]
fn repeated_names_are_numbered_but_a_second_label_is_refused() {
    assert_eq!(names(&read("x,x,label\n1,2,a\n3,4,b\n")), ["x", "x_2"]);
    refused("x,label,label\n1,a,a\n3,b,b\n", &["columns 2 and 3"]);
}

#[test]
fn a_rising_temperature_and_a_duration_are_no_clocks() {
    let text = csv("T,echo_micros,t,label", 40, |row| {
        let (warmth, echo) = (200 + 3 * row + row * row % 3, 300 + row * 37 % 101);
        format!("{warmth}e-1,{echo},{},{}", 20 * row, row % 2)
    });
    assert_eq!(names(&read(text)), ["T", "echo_micros"]);
}

#[test]
fn a_time_of_day_with_points_is_left_out() {
    let text =
        csv("Time,x,label", 72, |row| format!("{:02}.00.00,{},{}", row % 24, row % 5, row % 2));
    assert_eq!(names(&read(text)), ["x"]);
}

#[test]
fn na_among_categories_is_missing_for_integer_input_too() {
    let columns = ColumnOptions { input: InputType::I16, ..ColumnOptions::default() };
    let read = |text| read_with(text, &ReadOptions::default(), &columns);
    let message = read("c,label\nred,a\nNA,b\ngreen,a\n").unwrap_err();
    assert!(message.contains("line 3, column 1") && message.contains("--missing"), "{message}");
}

#[test]
fn a_column_named_date_is_left_out_however_it_is_written() {
    for form in
        ["D-Mar", "Mar D", "D.3.24", "D-3-24", "2024-0D", "3/D", "D. März 2024", "0D-Okt-2024"]
    {
        let date = |row: usize| form.replace('D', &(1 + row / 10).to_string());
        let text = csv("date,x,label", 30, |row| format!("{},{},{}", date(row), row % 7, row % 2));
        assert_eq!(names(&read(text)), ["x"], "{form}");
    }
}

#[test]
fn words_that_start_like_a_month_are_categories_and_ratios_are_asked_about() {
    let column = |cells: [&str; 2]| {
        csv("part,x,label", 30, |row| format!("{},{row}.5,{}", cells[row % 2], row % 3))
    };
    assert_eq!(names(&read(column(["marker_2_1", "separator_1_2"]))), ["part", "x"]);
    refused(
        column(["1:20", "50:50"]),
        &["\"part\" could be a reading, or a timestamp", "--features"],
    );
}

#[test]
fn a_clock_is_left_out_of_a_log_with_its_newest_row_first() {
    let text =
        csv("time,x,label", 60, |row| format!("{},{},{}", 1200 - 20 * row, row % 7, row % 2));
    assert_eq!(names(&read(text)), ["x"]);
}

#[test]
fn a_height_above_a_datum_is_no_date_and_a_hash_is_a_name() {
    let table =
        read(csv("#,above_datum,label", 40, |at| format!("{},{}.5,a", at % 3, at * 7 % 40)));
    assert_eq!(names(&table), ["#", "above_datum"]);
}

#[test]
fn a_comment_as_wide_as_the_table_is_asked_about_where_labels_come_first() {
    let rows = csv("label,x,y\n# 1, 50, 2", 20, |at| format!("{},{at},1", ["a", "b"][at % 2]));
    refused(rows, &["line 2", "comment or a row"]);
}

/// 120 rows in three classes, with a noisy reading and a column of this name and these cells.
fn beside_a_reading(name: &str, cell: impl Fn(usize) -> String) -> String {
    csv(&format!("x,{name},label"), 120, |row| {
        format!("{}.5,{},{}", row * row % 13, cell(row), ["a", "b", "c"][row / 40])
    })
}

#[test]
fn the_label_under_another_code_and_the_number_of_a_run_are_no_features() {
    for (name, rows, reason) in [
        ("class_id", 40, Omission::Label),
        ("run", 10, Omission::Stretch),
        ("take_no", 20, Omission::Stretch),
    ] {
        for prefix in ["", "r"] {
            let table = read(beside_a_reading(name, |row| format!("{prefix}{}", row / rows)));
            assert_eq!(table.summary.left_out, [LeftOut { column: name.to_owned(), reason }]);
        }
    }
}

#[test]
fn the_number_of_a_run_is_no_feature_in_shuffled_rows() {
    for name in ["run", "subject", "take_id", "filename"] {
        let table = read(beside_a_reading(name, |row| (row / 40 * 4 + row % 4).to_string()));
        assert_eq!(names(&table), ["x"]);
    }
    assert_eq!(names(&read(beside_a_reading("run", |row| (row % 4).to_string()))), ["x", "run"]);
}

#[test]
fn a_reading_that_only_looks_like_bookkeeping_is_used_or_asked_about() {
    for (name, rows) in [("valve", 40), ("stage", 10), ("angle", 1), ("T", 1)] {
        refused(
            beside_a_reading(name, |row| (row / rows).to_string()),
            &[name, "--ignore", "--features"],
        );
    }
    let used: [(&str, &dyn Fn(usize) -> usize); 4] = [
        ("I", &|row| 3 * row + row % 2),
        ("freq_hz", &|row| 2_400_000_000 + 250_000 * row),
        ("uptime", &|row| row * row * 7_919 % 9_001),
        ("rpm", &|row| 500 * (row / 10)),
    ];
    for (name, value) in used {
        assert_eq!(names(&read(beside_a_reading(name, |row| value(row).to_string()))), ["x", name]);
    }
}

#[test]
fn many_words_among_numbers_need_the_categorical_option() {
    let text = beside_a_reading("gear", |row| ["N", "1", "2"][row % 3].to_owned());
    let skip = ReadOptions { skip_bad_rows: true, ..ReadOptions::default() };
    assert!(
        read_with(&text, &skip, &ColumnOptions::default()).unwrap_err().contains("--categorical")
    );
    let columns =
        ColumnOptions { categorical: vec!["gear".to_owned()], ..ColumnOptions::default() };
    assert_eq!(
        read_with(&text, &skip, &columns).unwrap().data.columns[1].info.categories,
        ["1", "2", "N"]
    );
}
