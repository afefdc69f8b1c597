//! Serial logs, JSON, ARFF, WAV, workbooks and gzip.

use std::io::{Cursor, Write};

use arbusto::table::{ColumnOptions, LabelOptions, ReadOptions, Table};
use arbusto_tests::{Folder, csv, wav};

use crate::{names, read, read_with, refused};

const SAMPLES: [(f32, i32); 4] = [(0.5, 10), (-1.25, 21), (2.0, 7), (0.75, -3)];

/// [`SAMPLES`], each on a line like `form`, which has `A` and `B` for the values.
fn lines(form: &str) -> String {
    let line =
        |(a, b): (f32, i32)| form.replace('A', &a.to_string()).replace('B', &b.to_string()) + "\n";
    SAMPLES.map(line).concat()
}

fn try_unlabelled(bytes: impl AsRef<[u8]>, reading: &ReadOptions) -> Result<Table, String> {
    let labels = LabelOptions { label_from_filename: true, ..LabelOptions::default() };
    read_with(bytes, reading, &ColumnOptions { labels, ..ColumnOptions::default() })
}

#[track_caller]
fn has_samples(bytes: impl AsRef<[u8]>, expected: [&str; 2]) -> Table {
    let shown = String::from_utf8_lossy(bytes.as_ref()).into_owned();
    let table = try_unlabelled(bytes, &ReadOptions::default())
        .unwrap_or_else(|error| panic!("{shown}\n{error}"));
    assert_eq!(names(&table), expected, "{shown}");
    assert_eq!(table.data.columns[0].values, [0.5, -1.25, 2.0, 0.75], "{shown}");
    assert_eq!(table.data.columns[1].values, [10.0, 21.0, 7.0, -3.0], "{shown}");
    table
}

#[test]
fn pairs_are_numbers_under_their_own_names() {
    for form in [
        "u:A,v:B",
        "u:A\tv:B",
        "u:\tA\tv:\tB\r",
        "u = A | v = B",
        "\"u:A\",\"v:B\"",
        "u: AV, v: B%",
        "u: A m/s^2 v: B °C",
        " u: A^C  v B",
        "u: A meters, v: B mph",
        "u: A dps v: B percent",
        "[INFO] u:A v:B",
        "[ 10B][I][main.cpp:42] loop(): u:A v:B",
        "[00:00:01.250,000] <inf> app: u=A v=B",
        "Gyro: u=A v=B",
        "I (120) app: u:A || v:B",
        "\x1b[0;32mI (120) app: u:A v:B\x1b[0m",
        "09:15:00.020 -> u:A,v:B",
    ] {
        has_samples(lines(form), ["u", "v"]);
        has_samples(format!("Sensor found\nrate: 50\n{}", lines(form)), ["u", "v"]);
    }
    assert_eq!(read(lines("u:A,v:B,1") + "u:1,v:2,0\n").data.classes(), ["0", "1"]);
    has_samples(lines("Tilt X:A Fan 2: B"), ["Tilt X", "Fan 2"]);
    assert_eq!(
        read(lines("u:A,v:B,label:up") + ",,\nU:1,V:2,label:lying down\n").data.classes(),
        ["lying down", "up"]
    );
}

#[test]
fn a_line_with_other_names_or_units_is_a_broken_row() {
    refused(lines("u:A\nv:B"), &["several lines"]);
    refused(lines("[acc] u:A v:B\n[gyro] u:A v:B").repeat(2), &["several lines"]);
    let good = lines("u:AV,v:B");
    refused(format!("ready\nu:1V\n{good}"), &["line 2", "does not have"]);
    for (line, cause) in [
        ("motor on", "does not have"),
        ("u:1V", "does not have"),
        ("Other: u:1V,v:2", "does not have"),
        ("u:900mV,v:2", "mV"),
    ] {
        let text = format!("{good}{line}\n{good}");
        refused(&text, &["line 5", cause, "--skip-bad-rows"]);
        let skip = ReadOptions { skip_bad_rows: true, ..ReadOptions::default() };
        assert_eq!(try_unlabelled(&text, &skip).unwrap().data.recordings, [0, 4]);
    }
}

#[test]
fn banners_are_passed_over_and_a_restart_ends_a_recording() {
    let boot = "ets Jul 29 2019 12:21:46\n\nrst:0xc (SW_CPU_RESET),boot:0x17\nload:0x40078000,len:64\nready\n";
    let putty = "=~=~=~=~= PuTTY log 2025.01.02 08:00:00 =~=~=~=~=\n";
    for banner in [boot, putty] {
        has_samples(banner.to_owned() + &lines("A,B"), ["x1", "x2"]);
    }
    let part = format!("u,v\n{}", lines("A,B"));
    for between in ["starting\nclock is 8 MHz\n", "\nSecond rig\n", boot] {
        let table = try_unlabelled(format!("{part}{between}{part}"), &ReadOptions::default());
        assert_eq!(table.unwrap().data.recordings, [0, 4], "{between}");
    }
    let garbled = [b"\xfe\x80", lines("A,B,1").as_bytes()].concat();
    let skip = ReadOptions { skip_bad_rows: true, ..ReadOptions::default() };
    assert_eq!(try_unlabelled(garbled, &skip).unwrap().data.rows(), 3);
}

#[test]
fn json_objects_are_rows_on_lines_or_in_an_array() {
    let objects = lines(r#"{"u": A, "v": "B"}"#);
    has_samples(&objects, ["u", "v"]);
    has_samples(objects.replacen(r#""u": 2, "v": "7""#, r#""V": 7, "u": 2"#, 1), ["u", "v"]);
    has_samples(format!("[\n{}]", objects.trim_end().replace('\n', ",\n")), ["u", "v"]);
    has_samples(lines(r#"{"acc": {"x": A}, "raw": [B]}"#), ["acc.x", "raw.0"]);
    let gaps = try_unlabelled(
        objects.clone() + "{\"u\": 1}\n{\"u\": null, \"v\": 1}\n",
        &ReadOptions::default(),
    );
    assert_eq!(gaps.unwrap().summary.missing_cells, 2);
    refused(objects + "{\"u\": 1, \"v", &["line 5", "JSON"]);
}

#[test]
fn a_document_with_its_samples_in_lists_is_not_taken_for_one_row() {
    for text in [r#"{"u": [1, 2], "v": [3, 4]}"#, r#"{"rig": 1, "data": [{"u": 1}, {"u": 2}]}"#] {
        refused(text, &["array of objects"]);
    }
    refused("[[1, 2], [3, 4]]", &["JSON"]);
}

#[test]
fn edge_impulse_files_give_their_sensors_and_rate_in_any_order() {
    let values = format!("\"values\": [{}]", lines("[A, B]").trim_end().replace('\n', ","));
    let sensors = r#""interval_ms": 16, "sensors": [{"name": "u", "units": "g"}, {"name": "v"}]"#;
    for payload in [format!("{sensors}, {values}"), format!("{values},\n{sensors}")] {
        let table =
            has_samples(format!(r#"{{"signature": "0", "payload": {{{payload}}}}}"#), ["u", "v"]);
        assert_eq!(table.data.timing.rates[0].hertz, 62.5);
    }
    refused(format!(r#"{{"payload": {{{sensors}, "values": [[1, 2], [3,"#), &["JSON"]);
}

#[test]
fn arff_names_its_columns_and_keeps_line_numbers() {
    let text = "% a rig\n@RELATION rig\n@attribute 'mean z' real\n@attribute class{'at rest',on}\n@data\n\
                1.5, 'at rest'\n% a pause\n?,on\n2 on\n";
    let table = read(text);
    assert_eq!(
        (names(&table), table.data.classes()),
        (vec!["mean z"], &["at rest", "on"].map(String::from)[..])
    );
    assert_eq!(format!("{:?}", table.data.columns[0].values), "[1.5, NaN, 2.0]");
    refused(format!("{text}3\n"), &["line 10"]);
}

#[test]
fn every_depth_of_sound_is_scaled_to_16_bits() {
    let samples = [16_384i32, -256, -32_768, 512];
    let pcm = |bytes: usize| {
        samples
            .iter()
            .flat_map(|it| (it << 16).to_le_bytes()[4 - bytes..].to_vec())
            .collect::<Vec<_>>()
    };
    let floats = samples.map(|it| (it as f32 / 32_768.0).to_le_bytes()).concat();
    for (format, bits, data) in [
        (1, 8, vec![192, 127, 0, 130]),
        (1, 16, pcm(2)),
        (1, 24, pcm(3)),
        (1, 32, pcm(4)),
        (3, 32, floats),
        (3, 64, samples.map(|it| (f64::from(it) / 32_768.0).to_le_bytes()).concat()),
    ] {
        let bytes = wav(format, 2, 8_000, bits, &data);
        let data = try_unlabelled(&bytes, &ReadOptions::default()).unwrap().data;
        assert_eq!(data.columns[0].values, [16_384.0, -32_768.0], "{bits}");
        assert_eq!(data.columns[1].values, [-256.0, 512.0], "{bits}");
        assert_eq!(data.timing.rates[0].hertz, 8_000.0);
        refused(&bytes[..bytes.len() - 1], &["cut short"]);
    }
}

#[test]
fn sound_is_read_with_any_header_that_recorders_write() {
    let plain = wav(1, 1, 96_000, 32, &[0, 128, 1, 0, 0, 0, 255, 255]);
    let (riff, format, data) = (&plain[..12], &plain[20..36], &plain[36..]);
    // 24 bits in four bytes, and the start of the identifier of PCM.
    let extension = [&[22, 0, 24, 0, 4, 0, 0, 0, 1][..], &[0; 15]].concat();
    for parts in [
        &[riff, b"fmt \x12\0\0\0", format, b"\0\0", data][..],
        &[riff, b"fmt \x28\0\0\0\xfe\xff", &format[2..], &extension, data],
        &[&plain[..36], b"LIST\x05\0\0\0INFOx\0", data, b"LIST\x04\0\0\0INFO"],
        &[&plain[..40], &[255; 4], &plain[44..]],
        &[&plain[..40], &[0; 4], &plain[44..]],
    ] {
        let data = try_unlabelled(parts.concat(), &ReadOptions::default()).unwrap().data;
        assert_eq!(data.columns[0].values, [1.5, -1.0]);
        assert_eq!(data.timing.rates[0].hertz, 96_000.0);
    }
    refused(wav(7, 1, 8_000, 8, &[1, 2]), &["PCM"]);
    refused(wav(1, 0, 8_000, 8, &[1, 2]), &["PCM"]);
}

fn archive(parts: &[(String, String)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A workbook with a sheet `s0`, `s1`, ... for each CSV text.
fn workbook(sheets: &[&str]) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, to: &str| {
        format!(r#"<Relationship Id="{id}" Type="{TYPES}/{kind}" Target="{to}"/>"#)
    };
    let (mut parts, mut list, mut links) = (Vec::new(), String::new(), String::new());
    for (at, text) in sheets.iter().enumerate() {
        let mut rows = String::new();
        for (line, row) in text.lines().zip(1..) {
            rows += &format!(r#"<row r="{row}">"#);
            for (cell, column) in line.split(',').zip('A'..).filter(|(cell, _)| !cell.is_empty()) {
                let kind = if cell.parse::<f32>().is_ok() { "n" } else { "str" };
                rows += &format!(r#"<c r="{column}{row}" t="{kind}"><v>{cell}</v></c>"#);
            }
            rows += "</row>";
        }
        parts.push((
            format!("xl/worksheets/{at}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
        list += &format!(r#"<sheet name="s{at}" sheetId="{at}" r:id="r{at}"/>"#);
        links += &link(&format!("r{at}"), "worksheet", &format!("worksheets/{at}.xml"));
    }
    let root = link("r", "officeDocument", "xl/workbook.xml");
    parts.push((
        "xl/workbook.xml".into(),
        format!(r#"<workbook xmlns:r="{TYPES}"><sheets>{list}</sheets></workbook>"#),
    ));
    parts.push((
        "xl/_rels/workbook.xml.rels".into(),
        format!("<Relationships>{links}</Relationships>"),
    ));
    parts.push(("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")));
    archive(&parts)
}

#[test]
fn a_workbook_is_read_as_the_one_table_in_it() {
    let table = format!("Rig 4\n\nu,v\n{}", lines("A,B"));
    has_samples(workbook(&["Read me first", &table]), ["u", "v"]);
    refused(workbook(&[&format!("{table}oops,1\n")]), &["line 8, column 1"]);
    let two = workbook(&["a,b\n1,2\n3,4\n", &table]);
    refused(&two, &["\"s0\", \"s1\"", "--sheet"]);
    let second = ReadOptions { sheet: Some("s1".to_owned()), ..ReadOptions::default() };
    assert_eq!(names(&try_unlabelled(two, &second).unwrap()), ["u", "v"]);
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_is_unpacked_within_the_limits() {
    let packed = gzip(lines("u:A v:B").as_bytes());
    has_samples(&packed, ["u", "v"]);
    has_samples([gzip(b"u,v\n"), gzip(lines("A,B").as_bytes())].concat(), ["u", "v"]);
    refused(&packed[..packed.len() - 6], &["t.csv"]);
    refused(gzip(&vec![b'1'; 5 << 20]), &["4 MiB"]);
    refused(gzip(&[b"[{\"a\": \"", &vec![b'1'; 5 << 20][..]].concat()), &["4 MiB"]);
}

#[test]
fn other_binary_files_are_named_for_what_they_are() {
    let noise: Vec<_> = (0..2_000u32).map(|at| (at * at / 7) as u8).collect();
    let zip = archive(&[("a.csv".into(), csv("x,label", 3, |row| format!("{row},a")))]);
    for (bytes, what) in [
        (&zip[..], "zip archive"),
        (b"MATLAB 5.0 MAT-file\0\x01IM", "MAT file"),
        (&noise, "binary file"),
    ] {
        let message = try_unlabelled(bytes, &ReadOptions::default()).unwrap_err();
        assert!(message.contains(what) && !message.contains("--encoding"), "{message}");
    }
}

#[test]
fn a_short_clip_is_filled_up_to_one_window() {
    let folder = Folder::new();
    for (name, level, samples) in [("loud", 9_000, 40), ("quiet", 20, 10)] {
        let data: Vec<_> =
            (0..samples).flat_map(|at: i16| (at % 2 * level).to_le_bytes()).collect();
        folder.write(&format!("{name}.wav"), wav(1, 1, 8_000, 16, &data));
    }
    let model =
        folder.fit("*.wav --label-from-filename --window 16 --hop 16 --model tree --prune none");
    assert_eq!((model.about().rows, model.model().window().unwrap().millihertz), (3, 8_000_000));
    assert_eq!(folder.ok("predict m.arb *.wav"), "prediction\nloud\nloud\nquiet\n");
}
