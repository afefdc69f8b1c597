//! Compilers, linkers and QEMU, for many models at a time.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use arbusto::ModelFile;
use arbusto::export::{ExportOptions, Language, Optimize, export};
use arbusto_tests::{Folder, root};

/// An export must pass these without a word.
pub const WARNINGS: &str = "-Wall -Wextra -pedantic -Wshadow -Wdouble-promotion -Werror";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Core {
    Host,
    M0,
    M4F,
}

/// Runs a program in `folder`, with arguments that are split at spaces. Returns standard output.
#[track_caller]
pub fn run(folder: &Folder, line: &str) -> String {
    let mut words = line.split_whitespace();
    succeed(Command::new(words.next().unwrap()).args(words).current_dir(folder.path("")))
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors: String = String::from_utf8_lossy(&output.stderr).chars().take(3000).collect();
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// Cargo's folder for what it builds.
pub fn target_folder() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

impl Core {
    pub fn gcc(self) -> &'static str {
        match self {
            Self::Host => "gcc",
            Self::M0 => "arm-none-eabi-gcc -mthumb -mcpu=cortex-m0",
            Self::M4F => {
                "arm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16"
            }
        }
    }

    pub fn target(self) -> &'static str {
        match self {
            Self::Host => "host-tuple",
            Self::M0 => "thumbv6m-none-eabi",
            Self::M4F => "thumbv7em-none-eabihf",
        }
    }

    /// The library `arbusto-model`, as a program for this core gets it from a Cargo profile.
    fn evaluator(self, profile: &str) -> &'static Path {
        static BUILT: [OnceLock<PathBuf>; 6] = [const { OnceLock::new() }; 6];
        BUILT[2 * self as usize + usize::from(profile == "release")].get_or_init(|| {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args(["build", "-p", "arbusto-model", "--message-format=json"]);
            cargo.args(["--profile", profile, "--target", self.target()]);
            cargo.args(["--config", "profile.release.opt-level='s'"]);
            let messages =
                succeed(cargo.arg("--target-dir").arg(target_folder()).current_dir(root()));
            let artifact = messages.lines().rfind(|line| line.contains("compiler-artifact"));
            let artifact: serde_json::Value = serde_json::from_str(artifact.unwrap()).unwrap();
            artifact["filenames"][0].as_str().unwrap().into()
        })
    }

    /// Compiles `lib.rs` to `liblib.a`. A panic leaves a symbol undefined, so it cannot be linked.
    pub fn rustc(self, folder: &Folder, source: &str, flags: &str) {
        let start = r#"#![no_std]
            unsafe extern "C" { fn a_panic_is_possible() -> !; }
            #[panic_handler]
            fn panic(_: &core::panic::PanicInfo) -> ! { unsafe { a_panic_is_possible() } }"#;
        let mut rustc = Command::new("rustc");
        folder.write("lib.rs", [if self == Self::Host { "" } else { start }, source].concat());
        if self != Self::Host {
            rustc.args(["--target", self.target()]);
        }
        // Link-time optimisation needs the bitcode that only the firmware's profile keeps.
        let profile = if flags.contains("-Clto=fat") { "firmware" } else { "release" };
        let evaluator = self.evaluator(profile);
        for folder in [evaluator.with_file_name("deps"), target_folder().join(profile).join("deps")]
        {
            rustc.arg("-L").arg(folder);
        }
        rustc.arg("--extern").arg(format!("arbusto_model={}", evaluator.display()));
        rustc.args("lib.rs --edition 2021 --crate-type staticlib -D warnings".split(' '));
        succeed(rustc.args(flags.split_whitespace()).current_dir(folder.path("")));
    }

    /// Links `inputs` with nothing but the compiler's own helpers, into `program`.
    pub fn link(self, folder: &Folder, inputs: &str, entry: &str) {
        folder.write("link.ld", include_str!("link.ld"));
        let bare = format!("-nostdlib -T link.ld -Wl,--gc-sections,-e,{entry},-u,{entry} -lgcc");
        let flags = if self == Self::Host { "" } else { &bare };
        run(folder, &format!("{} {inputs} {flags} -o program", self.gcc()));
    }

    /// Runs a program, and returns what it prints.
    pub fn execute(self, folder: &Folder, program: &Path) -> String {
        let machine = match self {
            Self::Host => return succeed(&mut Command::new(program)),
            Self::M0 => "microbit -global nrf51-soc.flash-size=16777216",
            Self::M4F => "mps2-an386",
        };
        let console = "-chardev stdio,id=out -semihosting-config enable=on,chardev=out";
        let line = format!("120 qemu-system-arm -M {machine} -display none {console} -kernel");
        let mut qemu = Command::new("timeout");
        succeed(qemu.args(line.split(' ')).arg(program).current_dir(folder.path("")))
    }
}

/// Exports of many models in one folder. Model `N` is called through `predict_N` and `details_N`.
pub struct Batch {
    pub folder: Folder,
    language: Language,
    /// The source of each model's two functions.
    callers: Vec<String>,
}

impl Batch {
    pub fn new<'a>(
        files: impl IntoIterator<Item = &'a ModelFile>,
        language: Language,
        optimize: Optimize,
    ) -> Self {
        let folder = Folder::new();
        let caller = |(n, file): (usize, &ModelFile)| {
            let options = ExportOptions { language, optimize, name: Some(format!("m{n}")) };
            let (source, classes) = (export(file, &options).unwrap(), file.model().classes() > 0);
            let (extension, caller) = match language {
                Language::C => ("h", c_caller(n, classes)),
                Language::Rust => ("rs", rust_caller(n, classes)),
            };
            folder.write(&format!("m{n}.{extension}"), source);
            file.model().window().map_or(caller, |_| crate::windows::caller(n, language, classes))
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

    /// The flash of a program with only the class function of each model, and with `details` also
    /// its probabilities. Each model is compiled on its own, so that none shares code.
    pub fn flash(&self, core: Core, level: char, details: bool) -> Vec<u64> {
        let without = if details { "WITHOUT_SCORES" } else { "WITHOUT_DETAILS" };
        if self.language == Language::Rust {
            // Each module is then a unit of code generation.
            let flags =
                format!("-Copt-level={level} -Ccodegen-units=9999 -Clto=off --cfg {without}");
            self.compile(core, &flags);
        }
        let flash = |(n, caller): (usize, &String)| {
            let mut inputs = if details { format!("-Wl,-u,details_{n} ") } else { String::new() };
            if self.language == Language::C {
                self.folder.write("one.c", caller);
                write!(inputs, "-O{level} -D{without} -ffunction-sections -fdata-sections one.c")
                    .unwrap();
            } else {
                inputs += "liblib.a";
            }
            core.link(&self.folder, &inputs, &format!("predict_{n}"));
            let sizes = run(&self.folder, "arm-none-eabi-size program");
            sizes.lines().nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
        };
        self.callers.iter().enumerate().map(flash).collect()
    }
}

fn c_caller(n: usize, classes: bool) -> String {
    let (word, probabilities) = match classes {
        true => ("(uint32_t)".to_owned(), format!("m{n}_probabilities(row, p)")),
        false => (format!("arbusto_m{n}_bits"), "(void)row; (void)p".to_owned()),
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

fn rust_caller(n: usize, classes: bool) -> String {
    let (word, probabilities) = match classes {
        true => (
            "map_or(!0, |class| class as u32)",
            "p.cast::<[f32; CLASSES]>().write(probabilities(row))",
        ),
        false => ("to_bits()", ""),
    };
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
