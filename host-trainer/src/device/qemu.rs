//! Starts QEMU, and makes sure that it ends.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use arbusto_protocol::board::{Board, Emulation};
use tempfile::TempDir;

use super::connection::Device;
use super::image::{self, Segment};
use super::link::Link;
use crate::{Error, ModelFile, Result};

const PROGRAM: &str = "qemu-system-arm";

/// Where QEMU's own messages go, in its folder.
const LOG: &str = "messages";

/// How to emulate a board. Its flash is blank until something is placed there.
#[derive(Clone, Debug)]
pub struct Qemu {
    board: &'static Board,
    emulation: Emulation,
    segments: Vec<Segment>,
    arguments: Vec<OsString>,
}

impl Qemu {
    /// It is an error if QEMU does not have this board.
    pub fn new(board: &'static Board) -> Result<Self> {
        let emulation = board.emulation.ok_or_else(|| {
            let name = board.name;
            Error::Device(format!("QEMU cannot emulate {name}: flash a real one and give --port"))
        })?;
        Ok(Self { board, emulation, segments: Vec::new(), arguments: Vec::new() })
    }

    /// Places the firmware and a model.
    pub fn model(self, file: &ModelFile) -> Result<Self> {
        let segments = image::segments(self.board, file)?;
        Ok(segments.into_iter().fold(self, Self::place))
    }

    /// Places bytes in memory. QEMU writes them again at every reset.
    pub fn place(mut self, segment: Segment) -> Self {
        self.segments.push(segment);
        self
    }

    /// Adds to QEMU's command line, such as a gdb stub or a sensor.
    pub fn arguments(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// Starts QEMU and waits for the firmware to answer.
    pub fn connect(self) -> Result<Device> {
        // The firmware checks its model before it listens.
        let bytes: usize = self.segments.iter().map(|segment| segment.bytes.len()).sum();
        let patience = Duration::from_secs(6) + Duration::from_micros(2 * bytes as u64);
        let name = format!("the emulated {}", self.board.name);
        let mut emulator = self.spawn("stdio")?;
        let pipes = emulator.process.stdout.take().zip(emulator.process.stdin.take());
        let (reader, writer) = pipes.expect("both are piped");
        Device::greet(Link::new(name, reader, writer, Some(emulator)), patience)
    }

    /// Starts QEMU with the board's serial line on a pseudo-terminal. Returns its path as well.
    pub fn start_on_pty(self) -> Result<(Emulator, String)> {
        let mut emulator = self.spawn("pty")?;
        // QEMU prints "char device redirected to PATH (label serial0)".
        let output = emulator.process.stdout.as_mut().map(io::BufReader::new).expect("it is piped");
        let line = io::BufRead::lines(output).next().and_then(|line| line.ok()).unwrap_or_default();
        match line.split(' ').find(|word| word.starts_with('/')) {
            Some(path) => Ok((emulator, path.to_owned())),
            None => Err(Error::Device(emulator.explain_end())),
        }
    }

    fn spawn(self, serial: &str) -> Result<Emulator> {
        let folder = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
        let mut command = Command::new(PROGRAM);
        command.args(["-machine", self.board.name, "-display", "none", "-monitor", "none"]);
        command.args(["-nic", "none", "-icount"]);
        command.arg(format!("shift={},align=off,sleep=off", self.emulation.shift));
        command.args(["-serial", "null"].repeat(self.emulation.serial)).args(["-serial", serial]);
        for (index, Segment { address, bytes, .. }) in self.segments.iter().enumerate() {
            let path = folder.path().join(index.to_string());
            std::fs::write(&path, bytes).map_err(Error::io(&path))?;
            let file = path.to_string_lossy().replace(',', ",,");
            command.arg("-device").arg(format!("loader,file={file},addr={address},force-raw=on"));
        }
        let log = folder.path().join(LOG);
        let log = std::fs::File::create(&log).map_err(Error::io(&log))?;
        command.args(self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log);

        let cannot_start = |error| Error::Device(format!("cannot start QEMU: {error}"));
        let warden = Warden::watch(&mut command, &folder).map_err(cannot_start)?;
        let process = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::Device(format!(
                "QEMU is not installed: there is no {PROGRAM} on the PATH. Install it with \
                 `apt install qemu-system-arm`, `dnf install qemu-system-arm` or `brew install qemu`"
            )),
            _ => cannot_start(error),
        })?;
        Ok(Emulator { process, folder, _warden: warden })
    }
}

/// A running QEMU. It ends when this is dropped, or when this process ends in any way.
#[derive(Debug)]
pub struct Emulator {
    process: Child,
    folder: TempDir,
    _warden: Warden,
}

impl Emulator {
    /// Why QEMU has closed its output, in its own words.
    pub(super) fn explain_end(&mut self) -> String {
        let status = self.stop().map(|status| format!(" ({status})")).unwrap_or_default();
        let log = std::fs::read(self.folder.path().join(LOG)).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let lines = log.lines().filter(|line| !line.contains("warning:") && !line.is_empty());
        lines
            .take(3)
            .fold(format!("QEMU stopped unexpectedly{status}"), |text, line| text + "\n" + line)
    }

    fn stop(&mut self) -> Option<ExitStatus> {
        // This fails only if it has ended already.
        let _ = self.process.kill();
        self.process.wait().ok()
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        self.stop();
    }
}

/// QEMU outlives its parent, and a parent that is killed runs no destructor. So a shell waits for
/// the end of a pipe that only this process holds, and then ends the group that it shares with QEMU.
#[derive(Debug)]
struct Warden(Option<Child>);

impl Warden {
    #[cfg(unix)]
    fn watch(qemu: &mut Command, folder: &TempDir) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;

        let script = r#"read -r _; /bin/rm -r -- "$0"; kill -s KILL 0"#;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script]).arg(folder.path()).process_group(0);
        let shell =
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        qemu.process_group(shell.id().cast_signed());
        Ok(Self(Some(shell)))
    }

    /// Elsewhere QEMU shares the console, and with it any interruption.
    #[cfg(not(unix))]
    fn watch(_: &mut Command, _: &TempDir) -> io::Result<Self> {
        Ok(Self(None))
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.as_mut().map(Child::wait);
    }
}
