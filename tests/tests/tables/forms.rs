//! Delimiters, numbers, headers, encodings and broken rows.

use arbusto::dataset::Target;
use arbusto::table::{ColumnOptions, Decimal, ReadOptions};
use arbusto_tests::csv;

use crate::{names, read, read_with, refused};

const HEADER: &str = "t°,p,label\n";
const ROWS: &str = "1.5,1013.25,a\n-2.25,990.5,b\n3,1001,a\n0.5,1020.75,b\n";

#[test]
fn every_ordinary_form_gives_the_same_numbers_and_labels() {
    let clean = format!("{HEADER}{ROWS}");
    let german = clean.replace(',', ";").replace('.', ",");
    let forms = [
        clean.clone(),
        clean.replace(',', "\t"),
        clean.replace(',', "   "),
        clean.replace(',', " , "),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r\r\n"),
        clean.replace('\n', ",\n"),
        clean.replace('-', "\u{2212}"),
        clean.replace("1013.25", "\"1,013.25\""),
        clean.replace("3,1001,a", "3e0,1001.0,\x1b[32ma\x1b[0m"),
        clean.replace("3,1001", &format!("\n,,\n# restart\n{HEADER}3,1001")),
        german.replace("1013", "1.013"),
        german.replace("1013", "1\u{a0}013"),
        format!("sep=;\n{german}"),
        format!("\u{feff}{}", clean.trim_end()),
        format!("Pump log,,\n,,\n# rate: 5 Hz\n{HEADER}[°C],[hPa],\n{ROWS}Total,4025.5,\n"),
        format!("# {clean}"),
        clean.lines().map(|line| format!("12:00:01.250 -> {line}\n")).collect(),
        clean.lines().map(|line| format!("12:00:01.250 > {}\n", line.replace(',', " "))).collect(),
        clean.lines().map(|line| format!("[2024-03-01 12:00:01.250] {line}\n")).collect(),
    ];
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for form in forms.map(String::into_bytes).into_iter().chain([utf16]) {
        let shown = String::from_utf8_lossy(&form);
        let table = read_with(&form, &ReadOptions::default(), &ColumnOptions::default());
        let table = table.unwrap_or_else(|error| panic!("{shown}\n{error}"));
        assert_eq!(names(&table), ["t°", "p"], "{shown}");
        assert_eq!(table.data.columns[0].values, [1.5, -2.25, 3.0, 0.5], "{shown}");
        assert_eq!(table.data.columns[1].values, [1013.25, 990.5, 1001.0, 1020.75], "{shown}");
        let (names, labels) = (vec!["a".to_owned(), "b".to_owned()], vec![0, 1, 0, 1]);
        assert_eq!(table.data.target, Target::Classes { names, labels }, "{shown}");
    }
}

#[test]
fn a_file_without_a_header_keeps_its_first_row() {
    let table = read(ROWS);
    assert_eq!((names(&table), table.data.rows()), (vec!["x1", "x2"], 4));
}

#[test]
fn a_header_of_numbers_is_no_row() {
    assert_eq!(names(&read(format!("400,410,label\n{ROWS}"))), ["400", "410"]);
    assert_eq!(names(&read("0,1,2\n5.5,1.5,0\n4.5,2.5,1\n")), ["0", "1"]);
}

#[test]
fn a_mark_that_could_separate_thousands_needs_the_decimal_option() {
    let text = "x;label\n1.234;a\n12;b\n";
    refused(text, &["line 2", "\"1.234\"", "--decimal"]);
    for (decimal, value) in [(Decimal::Point, 1.234), (Decimal::Comma, 1234.0)] {
        let reading = ReadOptions { decimal: Some(decimal), ..ReadOptions::default() };
        let table = read_with(text, &reading, &ColumnOptions::default()).unwrap();
        assert_eq!(table.data.columns[0].values, [value, 12.0]);
    }
}

#[test]
fn text_that_is_not_utf8_needs_its_encoding() {
    let bytes = b"x,label\n1,tea\n2,caf\xe9\n";
    refused(bytes, &["line 3, column 2", "--encoding"]);
    let reading = ReadOptions { encoding: Some("latin-1".to_owned()), ..ReadOptions::default() };
    let table = read_with(bytes, &reading, &ColumnOptions::default()).unwrap();
    assert_eq!(table.data.classes(), ["café", "tea"]);
}

#[test]
fn a_broken_row_is_named_or_on_request_skipped() {
    let skip = ReadOptions { skip_bad_rows: true, ..ReadOptions::default() };
    for (row, column) in [
        ("7,ERR,a", 2),
        ("inf,1,a", 1),
        ("1,4e38,a", 2),
        ("7,8", 3),
        ("7,8,5,a", 4),
        ("7,8,\"a", 3),
    ] {
        for (text, line) in
            [(format!("{HEADER}{row}\n{ROWS}"), 2), (format!("{HEADER}{ROWS}{row}"), 6)]
        {
            refused(&text, &[&format!("t.csv, line {line}, column {column}"), "--skip-bad-rows"]);
            let table = read_with(&text, &skip, &ColumnOptions::default()).unwrap();
            assert_eq!(table.data.columns[0].values, [1.5, -2.25, 3.0, 0.5], "{text}");
        }
    }
}

#[test]
fn a_word_in_the_first_row_does_not_pass_for_a_unit() {
    refused("x,label\noops,a\n1,b\n2,c\n", &["line 2, column 1"]);
    refused("x,y,label\nERR,ERR,a\n1,2,b\n2,3,c\n", &["line 2, column 1"]);
}

#[test]
fn rows_and_lines_stay_exact_across_blocks_and_quoted_line_breaks() {
    let value = |row: usize| row * 7919 % 1000;
    let text = csv("x,label\r", 150_000, |row| format!("{},\"a\r\n{}\"\r", value(row), row % 2));
    let data = read(&text).data;
    assert!((0..150_000).map(|row| value(row) as f32).eq(data.columns[0].values.iter().copied()));
    assert_eq!(data.classes(), ["a\r\n0", "a\r\n1"]);
    refused(text + "oops,b\n", &["line 300002, column 1"]);
}

#[test]
fn a_blank_line_or_a_row_that_is_left_out_ends_a_recording() {
    assert_eq!(read("x,label\n1,a\n2,a\n\n3,a\n4,\n5,b\n6,b\n").data.recordings, [0, 2, 3]);
}

#[test]
fn past_a_limit_the_message_names_it() {
    refused("1,".repeat(10_001) + "a\n", &["limit of 10000"]);
    refused(format!("{HEADER}{ROWS}1,2,{}\n", "a".repeat(70_000)), &["line 6", "64 KiB"]);
    refused("a".repeat(5 << 20), &["4 MiB"]);
    refused(csv("x,label", 5_000, |row| format!("1,c{row}")), &["limit of 4096"]);
    refused(csv("c,label", 4_000, |row| format!("c{},a", row / 2)), &["limit of 1024"]);
}

#[test]
fn a_time_in_brackets_with_a_delimiter_after_it_is_a_column() {
    let table = read(csv("at,x,label", 9, |row| format!("[12:00:0{row}] ,{row},{}", row % 2)));
    assert_eq!(names(&table), ["x"]);
}

#[test]
fn a_semicolon_may_end_each_row_of_commas() {
    let table = read("label,x,z\nwalk,1,0.5;\nrun,2,-1.5;\nrun,3,2;\n");
    assert_eq!(table.data.columns[1].values, [0.5, -1.5, 2.0]);
}

#[test]
fn a_header_from_r_has_no_name_for_the_row_numbers() {
    let table = read("\"x\",\"label\"\n\"1\",2.5,0\n\"2\",1.5,1\n\"3\",3.5,0\n");
    assert_eq!(names(&table), ["x"]);
    assert_eq!(table.data.columns[0].values, [2.5, 1.5, 3.5]);
}

#[test]
fn a_few_numbers_above_a_column_of_classes_never_pass_for_a_row() {
    let row = |row: usize| format!("{}.5,20,30.5,{}", row % 7, ["fig", "plum"][row % 2]);
    refused(csv("400,410,420,fruit", 30, row), &["--header-line 1", "--no-header"]);
    assert_eq!(
        names(&read(csv(",0,1,2,3", 30, |at| format!("{at},{}", row(at))))),
        ["0", "1", "2"]
    );
    let mixed = |at: usize| format!("50,{}", row(at));
    refused(csv("450,500,550,570,fruit", 30, mixed), &["--header-line 1", "--no-header"]);
}

#[test]
fn only_a_column_itself_shows_that_its_points_separate_thousands() {
    refused("t;p;label\n2,5;950;a\n1,25;1.292;b\n", &["line 3, column 2", "--decimal"]);
    let table = read("t;p;label\n2,125;1.950,5;a\n1,250;1.292;b\n");
    assert_eq!(table.data.columns[0].values, [2.125, 1.25]);
    assert_eq!(table.data.columns[1].values, [1950.5, 1292.0]);
}

#[test]
fn totals_below_a_table_are_no_rows() {
    let days = csv("date,a,kwh", 9, |row| format!("2024-03-1{row},{},{row}.5", row % 4));
    for totals in ["Total,13,40.5\n", "Total:,13,40.5", "Total,,40.5\n\nAverage,1.4,4.5\n"] {
        assert_eq!(read(days.clone() + totals).data.rows(), 9, "{totals}");
    }
    assert_eq!(read("label,x\ngood,1\npoor,2\naverage,3\n").data.rows(), 3);
}

#[test]
fn a_first_cell_that_starts_like_a_comment_keeps_its_row() {
    let date = |row: usize| if row % 3 == 1 { "3/1/2024" } else { "########" };
    let table =
        read(csv("day,x,label", 30, |row| format!("{},{},{}", date(row), row % 7, row % 2)));
    assert_eq!((names(&table), table.data.rows()), (vec!["x"], 30));
    let table = read("label,x\n#1,1\nidle,2\n#####,\n\"# 1\",5\n");
    assert_eq!(table.data.classes(), ["# 1", "#1", "idle"]);
}

#[test]
fn an_unclosed_quote_on_the_first_lines_is_named() {
    refused(format!("{HEADER}\"{ROWS}"), &["line 2", "quote is not closed"]);
    refused(format!("\"{HEADER}{ROWS}"), &["line 1", "quote is not closed"]);
    refused(format!("a,\"b,label\n{ROWS}"), &["line 1", "quote is not closed"]);
}

#[test]
fn invisible_padding_leaves_a_number_a_number() {
    for cell in ["2.5\u{a0}", "\x1b[32m2.5\x1b[0m", "\u{feff}2.5", "\u{feff}\"2.5\""] {
        let table = read(format!("x,label\n1,a\n{cell},b\n3,a\n"));
        assert_eq!(table.data.columns[0].values, [1.0, 2.5, 3.0], "{cell:?}");
    }
}

#[test]
fn a_setting_as_wide_as_the_table_does_not_hide_the_header() {
    let log = csv("time,a,label", 9, |row| format!("12:00:0{row},{row}.5,c{}", row % 2));
    for setting in ["Sample rate,100,", "Sample rate,100,Hz"] {
        let table = read(format!("{setting}\n{log}"));
        assert_eq!((names(&table), table.data.rows()), (vec!["a"], 9));
    }
}

#[test]
fn an_unknown_encoding_is_answered_with_known_ones() {
    let reading = ReadOptions { encoding: Some("utf-8-sig".to_owned()), ..ReadOptions::default() };
    let message = read_with(ROWS, &reading, &ColumnOptions::default()).unwrap_err();
    assert!(message.contains("try utf-8") && message.contains("utf-16le"), "{message}");
}

#[test]
fn stray_separators_after_the_rows_are_no_column() {
    let table = read("flow;head;;,,\n1,5;20,25;;,\n2,5;10,5;;\n3,5;11,75;;,,,\n");
    assert_eq!((names(&table), &*table.data.label), (vec!["flow"], "head"));
}
