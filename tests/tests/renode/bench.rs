//! A board in Renode, with its serial line on a pseudo-terminal and Renode's monitor on pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use arbusto::ModelFile;
use arbusto::device::{self, Board, Segment};
use arbusto_tests::{Folder, root};
use serde_json::Value;

/// The monitor echoes this comment once it has answered the command before it.
const END: &str = "# end";

pub struct Bench {
    pub board: &'static Board,
    pub folder: Folder,
    renode: Child,
}

impl Bench {
    /// A board with the firmware, not yet powered. The rest of its flash holds zeros, so that an
    /// erase shows.
    pub fn new(name: &str) -> Self {
        let (board, folder) = (device::board(name).unwrap(), Folder::new());
        let platforms = root().join("tests/tests/renode/platforms");
        std::os::unix::fs::symlink(platforms, folder.path("platforms")).unwrap();
        let renode = Command::new("renode")
            .args(["--disable-gui", "--console", "--plain"])
            .envs(["XDG_CONFIG_HOME", "TMPDIR"].map(|name| (name, folder.path(""))))
            .current_dir(folder.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("Renode is missing: run scripts/test-renode");
        let mut bench = Self { board, folder, renode };
        // Its banner comes before this answer. From then on it logs only errors.
        bench.ask("logLevel 3");
        for command in [
            "include @platforms/Nvmc.cs",
            "include @platforms/MicrobitPort.cs",
            "mach create",
            &format!("machine LoadPlatformDescription @platforms/{name}.repl"),
            &format!("macro reset \"cpu VectorTableOffset {}\"", board.code.start),
            "emulation CreateUartPtyTerminal \"terminal\" \"port\"",
            "connector Connect uart terminal",
        ] {
            bench.execute(command);
        }
        bench.place(&device::firmware(board).unwrap());
        bench
    }

    /// Gives the monitor a command, and returns its answer.
    pub fn ask(&mut self, command: &str) -> String {
        writeln!(self.renode.stdin.as_mut().unwrap(), "{command}\n{END}").unwrap();
        let mut answer = Vec::new();
        for line in BufReader::new(self.renode.stdout.as_mut().unwrap()).lines() {
            match line.unwrap().trim() {
                line if line.ends_with(END) => return answer.join("\n"),
                line if line.is_empty() || line.ends_with(command) => {}
                line => answer.push(line.to_owned()),
            }
        }
        panic!("Renode ended at `{command}`: {answer:#?}");
    }

    /// Gives the monitor a command that has no answer unless it fails.
    #[track_caller]
    pub fn execute(&mut self, command: &str) {
        assert_eq!(self.ask(command), "", "{command}");
    }

    pub fn word(&mut self, address: u32) -> u32 {
        let answer = self.ask(&format!("sysbus ReadDoubleWord {address}"));
        u32::from_str_radix(answer.trim_start_matches("0x"), 16).expect(&answer)
    }

    pub fn set_word(&mut self, address: u32, value: u32) {
        self.execute(&format!("sysbus WriteDoubleWord {address} {value:#x}"));
    }

    /// Places bytes in the flash, as a probe would.
    pub fn place(&mut self, segment: &Segment) {
        self.folder.write("segment", &segment.bytes);
        self.execute(&format!("sysbus LoadBinary @segment {}", segment.address));
    }

    /// Starts the board as after a power cut, with nothing in its RAM.
    pub fn power_up(&mut self) {
        for command in ["emulation PauseAll", "ram ZeroAll", "machine Reset", "emulation StartAll"]
        {
            self.execute(command);
        }
    }

    /// Whether the status LED is lit.
    pub fn shows_a_model(&mut self) -> bool {
        let is_matrix = self.board.name == "microbit-v2";
        self.ask(if is_matrix { "gpio IsLit 0" } else { "gpio.led State" }) == "True"
    }

    /// Trains a model without validating it, and opens it.
    #[track_caller]
    pub fn train(&self, name: &str, arguments: &str) -> ModelFile {
        self.folder.ok(&format!("train {arguments} --validate none -o {name}"));
        ModelFile::open(self.folder.path(name)).unwrap()
    }

    /// Runs a command on the board's serial port, with `--json`.
    #[track_caller]
    pub fn json(&self, command: &str) -> Value {
        self.folder.json(&self.on_port(command))
    }

    /// Runs a command on the board's serial port that must fail. Returns standard error.
    #[track_caller]
    pub fn fails(&self, command: &str) -> String {
        self.folder.fails(&self.on_port(command))
    }

    fn on_port(&self, command: &str) -> String {
        format!("{command} --port {}", self.folder.path("port").display())
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        let _ = self.renode.kill().and_then(|()| self.renode.wait());
    }
}
