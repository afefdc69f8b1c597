//! A C header and three sketches, packed as a library for the Arduino IDE and PlatformIO.

use std::io::{Cursor, Write};

use minijinja::context;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, System, ZipWriter};

use super::origin::VERSION;
use super::render::Renderer;
use super::{names, render};
use crate::codegen::Language;
use crate::output::csv_cell;
use crate::{Error, ModelFile, Result};

/// Arduino's library specification allows no longer name.
const LONGEST_NAME: usize = 63;
/// Headers of C and of every Arduino core. A sketch would get one of them in place of the model's,
/// on Windows and macOS whatever the case of its letters.
const TAKEN_NAMES: &str = "arduino assert client complex ctype eeprom errno float limits math print \
    server signal spi stdint stdio stdlib stream string time wire";
/// The rate of the sketches if training was not told one, which is that of `Record.ino` itself.
const USUAL_MILLIHERTZ: u32 = 50_000;

/// The ZIP file of the library `name`, whose `header` has a self-test.
pub fn pack(file: &ModelFile, name: &str, header: String) -> Result<Vec<u8>> {
    if name.len() > LONGEST_NAME {
        let message =
            format!("--name has more than the {LONGEST_NAME} characters of a library's name");
        return Err(Error::Options(message));
    }
    if TAKEN_NAMES.split(' ').any(|taken| taken.eq_ignore_ascii_case(name)) {
        let message = format!("Arduino has a header {name}.h of its own: give --name {name}_model");
        return Err(Error::Options(message));
    }
    let model = file.model();
    let millihertz = model.window().map(|window| window.millihertz).filter(|&rate| rate > 0);
    let period = (1e9 / f64::from(millihertz.unwrap_or(USUAL_MILLIHERTZ))).round() as u32;
    let constants = context! {
        name, period,
        // With the checksum in it, tools can tell a retrained model from the one that they have.
        version => format!("{VERSION}+{:08x}", file.checksum()),
        windowed => model.window().is_some(),
        events => model.events().is_some(),
        regresses => model.classes() == 0,
    };
    let renderer = Renderer::new(Language::C, constants).map_err(render::failure)?;
    let text = |template| -> Result<String> {
        let text = renderer.render(template, &context! {}).map_err(render::failure)?;
        Ok(names::prefixed(&text, name) + "\n")
    };
    let sketch = |sketch| format!("{name}/examples/{sketch}/{sketch}.ino");
    let files = [
        (format!("{name}/library.properties"), text(include_str!("library.properties.jinja"))?),
        (format!("{name}/src/{name}.h"), header),
        (sketch("Record"), record_sketch(file, period)),
        (sketch("SelfTest"), text(include_str!("SelfTest.ino.jinja"))?),
        (sketch("Classify"), text(include_str!("Classify.ino.jinja"))?),
    ];
    zipped(&files).map_err(Error::Output)
}

/// The sketch that the manual shows, with the model's columns and rate in its three constants.
fn record_sketch(file: &ModelFile, period: u32) -> String {
    let columns = Vec::from_iter(file.about().columns.iter().map(|column| csv_cell(&column.name)));
    let constants = [
        ("#define HEADER ", names::c_string(&columns.join(","))),
        ("const int VALUES = ", format!("{};", columns.len())),
        ("const unsigned long PERIOD_MICROS = ", format!("{period};")),
    ];
    let line = |line: &str| match constants.iter().find(|(start, _)| line.starts_with(start)) {
        Some((start, value)) => format!("{start}{value}\n"),
        None => format!("{line}\n"),
    };
    include_str!("Record.ino").lines().map(line).collect()
}

/// An archive whose bytes depend on neither the time, the system nor a compressor's version.
fn zipped(files: &[(String, String)]) -> std::io::Result<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Stored)
        .system(System::Unix);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in files {
        archive.start_file(path.as_str(), options)?;
        archive.write_all(text.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}
