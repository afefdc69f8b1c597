//! Programs that call the exports of many models.

use arbusto::ModelFile;
use arbusto::export::{ExportOptions, Language, Optimize, export};
use arbusto_tests::Folder;

use crate::toolchain::{Core, WARNINGS, run};

/// Exports of many models in one folder. Model `N` is called through `predict_N` and `details_N`.
pub struct Batch {
    pub folder: Folder,
    pub language: Language,
    /// The source of each model's two functions.
    pub callers: Vec<String>,
}

impl Batch {
    pub fn new<'a>(
        files: impl IntoIterator<Item = &'a ModelFile>,
        language: Language,
        optimize: Optimize,
    ) -> Self {
        let folder = Folder::new();
        let caller = |(n, file): (usize, &ModelFile)| {
            let mut options = ExportOptions::default();
            (options.language, options.optimize) = (language, optimize);
            options.name = Some(format!("m{n}"));
            let (source, classes) = (export(file, &options).unwrap(), file.model().classes() > 0);
            let probable = classes && file.model().anomaly_threshold().is_none();
            let (extension, caller) = match language {
                Language::C => ("h", c_caller(n, classes, probable)),
                Language::Rust => ("rs", rust_caller(n, classes, probable)),
                other => panic!("no caller in {other:?}"),
            };
            folder.write(&format!("m{n}.{extension}"), source);
            match (file.model().window(), file.model().events()) {
                (Some(window), Some(_)) => crate::windows::event_caller(n, language, window),
                (Some(window), None) => crate::windows::caller(n, language, classes, window),
                (None, _) => caller,
            }
        };
        let callers = files.into_iter().enumerate().map(caller).collect();
        Self { folder, language, callers }
    }

    /// Compiles every model as one program would. Returns the file to link.
    pub fn compile(&self, core: Core, flags: &str) -> &'static str {
        let source = self.callers.concat();
        if self.language == Language::Rust {
            core.rustc(&self.folder, &source, flags);
            return "liblib.a";
        }
        self.folder.write("all.c", source);
        let sections = "-ffunction-sections -fdata-sections";
        run(&self.folder, &format!("{} {WARNINGS} {sections} {flags} -c all.c", core.gcc()));
        "all.o"
    }

    /// Compiles each model on its own, so that none shares code, for size at this `level`. The
    /// functions are those of the prediction and, if asked for, of the `probabilities`.
    /// Returns the file to link for each model.
    pub fn compile_apart(&self, core: Core, level: char, probabilities: bool) -> Vec<String> {
        let without = if probabilities { "WITHOUT_SCORES" } else { "WITHOUT_DETAILS" };
        if self.language == Language::Rust {
            // Each module is then a unit of code generation.
            let flags =
                format!("-Copt-level={level} -Ccodegen-units=9999 -Clto=off --cfg {without}");
            return vec![self.compile(core, &flags).to_owned(); self.callers.len()];
        }
        let compile = |(n, caller): (usize, &String)| {
            self.folder.write("one.c", caller);
            let flags = format!("-O{level} -D{without} -ffunction-sections -fdata-sections");
            run(&self.folder, &format!("{} {flags} -c one.c -o {n}.o", core.gcc()));
            format!("{n}.o")
        };
        self.callers.iter().enumerate().map(compile).collect()
    }

    /// Links `inputs` with `driver.c`, which calls each model on its `rows`, and runs the program.
    /// Returns the words that it prints.
    pub fn drive(&self, core: Core, inputs: &str, rows: &[DriverRows]) -> Vec<u32> {
        let (mut declarations, mut models) = (String::new(), String::new());
        for (n, DriverRows { rows, scores, classes, calls, sample_bytes }) in
            rows.iter().enumerate()
        {
            let word =
                |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
            let words = rows.iter().flat_map(|row| row.chunks(4).map(word));
            let words: String = words.map(|word| word.to_string() + "u,").collect();
            declarations += &format!(
                "uint32_t predict_{n}(const void *, void *);
                 void details_{n}(const void *, void *, float *) __attribute__((weak));
                 static const uint32_t rows_{n}[] = {{{words}}};\n"
            );
            let (count, length) = (rows.len(), rows[0].len().div_ceil(4));
            models += &format!(
                "{{predict_{n}, details_{n}, rows_{n}, {count}, {length}, {scores}, {classes}, \
                 {calls}, {sample_bytes}}},"
            );
        }
        let models = format!("{declarations} static const model_t models[] = {{{models} {{0}}}};");
        self.folder.write("models.inc", models);
        self.folder.write("driver.c", include_str!("driver.c"));
        // The AN505 starts from the secure alias of its code.
        let start = if matches!(core, Core::M33 | Core::M33F) { "-Ttext=0x10000000" } else { "" };
        core.link(&self.folder, &format!("-O1 {start} driver.c {inputs}"), "reset");
        let printed = core.execute(&self.folder, &self.folder.path("program"));
        printed.lines().map(|line| u32::from_str_radix(line, 16).unwrap()).collect()
    }
}

/// The rows of one model, as the device is given them. `model_t` in `driver.c` has the same fields.
#[derive(Default)]
pub struct DriverRows {
    pub rows: Vec<Vec<u8>>,
    pub scores: usize,
    pub classes: usize,
    pub calls: usize,
    pub sample_bytes: usize,
}

fn c_caller(n: usize, classes: bool, has_probabilities: bool) -> String {
    let word = if classes { "(uint32_t)".to_owned() } else { format!("arbusto_m{n}_bits") };
    let probabilities = match has_probabilities {
        true => format!("m{n}_probabilities(row, p)"),
        false => "(void)row; (void)p".to_owned(),
    };
    format!(
        r#"#include "m{n}.h"
        #ifdef __cplusplus
        extern "C" {{
        #endif
        uint32_t predict_{n}(const m{n}_feature_t *row) {{ return {word}(m{n}_predict(row)); }}
        #ifndef WITHOUT_DETAILS
        void details_{n}(const m{n}_feature_t *row, m{n}_score_t *scores, float *p) {{
        #ifndef WITHOUT_SCORES
            m{n}_scores(row, scores);
        #endif
            (void)scores; {probabilities};
        }}
        #endif
        #ifdef __cplusplus
        }}
        #endif
        "#
    )
}

fn rust_caller(n: usize, classes: bool, has_probabilities: bool) -> String {
    let word = if classes { "map_or(!0, |class| class as u32)" } else { "to_bits()" };
    let probabilities =
        if has_probabilities { "p.cast::<[f32; CLASSES]>().write(probabilities(row))" } else { "" };
    format!(
        r#"mod m{n};
        #[allow(unused)]
        mod caller_{n} {{
            use super::m{n}::*;
            #[no_mangle]
            extern "C" fn predict_{n}(row: &[Feature; COLUMNS]) -> u32 {{ predict(row).{word} }}
            #[cfg(not(WITHOUT_DETAILS))]
            #[no_mangle]
            unsafe extern "C" fn details_{n}(
                row: &[Feature; COLUMNS], out: &mut [Score; SCORES], p: *mut f32,
            ) {{
                #[cfg(not(WITHOUT_SCORES))]
                {{ *out = scores(row); }}
                {probabilities}
            }}
        }}
        "#
    )
}
