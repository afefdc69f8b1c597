//! A board that prints text, played by the test on a pseudo-terminal.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

use arbusto_tests::Folder;
use serde_json::Value;
use serialport::{SerialPort, TTYPort};

/// A command that has opened the port of such a board.
pub struct Sketch {
    board: TTYPort,
    _port: TTYPort,
    command: Child,
    stderr: BufReader<ChildStderr>,
    notes: String,
}

/// How the command has ended.
pub struct Outcome {
    pub json: Value,
    pub notes: String,
    /// What it has sent to the board.
    pub sent: Vec<u8>,
}

impl Sketch {
    /// Runs a command with `--json` and `--port`, until it listens.
    pub fn start(folder: &Folder, arguments: &str) -> Self {
        let (mut board, _port) = TTYPort::pair().unwrap();
        board.set_timeout(Duration::from_secs(30)).unwrap();
        let mut command =
            folder.command(&format!("{arguments} --json --port {}", _port.name().unwrap()));
        let mut command = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(command.stderr.take().unwrap());
        let mut sketch = Self { board, _port, command, stderr, notes: String::new() };
        sketch.await_note("Listening");
        sketch
    }

    #[track_caller]
    pub fn await_note(&mut self, text: &str) {
        while !self.notes.contains(text) {
            assert!(self.stderr.read_line(&mut self.notes).unwrap() > 0, "{}", self.notes);
        }
    }

    pub fn print(mut self, text: impl AsRef<[u8]>) -> Self {
        self.board.write_all(text.as_ref()).unwrap();
        self
    }

    /// Prints the `line` for each number at this rate, in packets of 4, until the command ends.
    pub fn print_at(mut self, hertz: u32, line: impl Fn(usize) -> String) -> Self {
        let start = Instant::now();
        for at in (0..60 * hertz as usize).step_by(4) {
            let due = start + Duration::from_secs(at as u64) / hertz;
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            if self.command.try_wait().unwrap().is_some() {
                break;
            }
            self = self.print(lines(at..at + 4, &line));
        }
        self
    }

    pub fn interrupt(self) -> Self {
        let kill = format!("kill -s INT {}", self.command.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self
    }

    /// Waits for the command, which must end with `status`.
    #[track_caller]
    pub fn end(mut self, status: i32) -> Outcome {
        let output = self.command.wait_with_output().unwrap();
        self.stderr.read_to_string(&mut self.notes).unwrap();
        assert_eq!(output.status.code(), Some(status), "{}", self.notes);
        let mut sent = vec![0; self.board.bytes_to_read().unwrap() as usize];
        self.board.read_exact(&mut sent).unwrap();
        let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
        Outcome { json, notes: self.notes, sent }
    }
}

/// The `line` for each of `numbers`, as `Serial.println` ends it.
pub fn lines(numbers: std::ops::Range<usize>, line: impl Fn(usize) -> String) -> String {
    numbers.map(|at| line(at) + "\r\n").collect()
}
