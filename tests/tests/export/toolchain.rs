//! Compilers, linkers and QEMU.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use arbusto_tests::{Folder, root};

/// An export must pass these without a word.
pub const WARNINGS: &str = "-Wall -Wextra -pedantic -Wshadow -Wdouble-promotion -Werror";

/// A processor. A name that ends in F has an FPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Core {
    Host,
    M0,
    M3,
    M4,
    M4F,
    M33,
    M33F,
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
    /// The cores of all boards, with and without an FPU.
    pub const CHIPS: [Self; 6] = [Self::M0, Self::M3, Self::M4, Self::M4F, Self::M33, Self::M33F];

    pub fn gcc(self) -> String {
        let (cpu, fpu) = match self {
            Self::Host => return "gcc".to_owned(),
            Self::M0 => ("m0", "soft"),
            Self::M3 => ("m3", "soft"),
            Self::M4 => ("m4", "soft"),
            Self::M4F => ("m4", "hard -mfpu=fpv4-sp-d16"),
            Self::M33 => ("m33", "soft"),
            Self::M33F => ("m33", "hard -mfpu=fpv5-sp-d16"),
        };
        format!("arm-none-eabi-gcc -mthumb -mcpu=cortex-{cpu} -mfloat-abi={fpu}")
    }

    /// Rust's target, where `scripts/add-targets` installs one for just this core.
    pub fn target(self) -> Option<&'static str> {
        match self {
            Self::Host => Some("host-tuple"),
            Self::M0 => Some("thumbv6m-none-eabi"),
            Self::M3 => Some("thumbv7m-none-eabi"),
            Self::M4F => Some("thumbv7em-none-eabihf"),
            Self::M33F => Some("thumbv8m.main-none-eabihf"),
            Self::M4 | Self::M33 => None,
        }
    }

    /// The library `arbusto-model`, as a program for this core gets it from a Cargo profile.
    fn evaluator(self, profile: &str) -> &'static Path {
        static BUILT: [OnceLock<PathBuf>; 14] = [const { OnceLock::new() }; 14];
        BUILT[2 * self as usize + usize::from(profile == "release")].get_or_init(|| {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args(["build", "-p", "arbusto-model", "--message-format=json"]);
            cargo.args(["--profile", profile, "--target", self.target().unwrap()]);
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
            rustc.args(["--target", self.target().unwrap()]);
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
            Self::M3 => "mps2-an385",
            Self::M4 | Self::M4F => "mps2-an386",
            Self::M33 | Self::M33F => "mps2-an505",
        };
        let console = "-chardev stdio,id=out -semihosting-config enable=on,chardev=out";
        let line =
            format!("120 qemu-system-arm -M {machine} -icount 8 -display none {console} -kernel");
        let mut qemu = Command::new("timeout");
        succeed(qemu.args(line.split(' ')).arg(program).current_dir(folder.path("")))
    }
}
