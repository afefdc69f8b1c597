//! The command line with which QEMU emulates a board.

use std::ffi::{OsStr, OsString};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;
use std::time::{Duration, Instant};

use arbusto_protocol::board::{Board, Emulation};

use super::connection::Device;
use super::emulator::{Emulator, PROGRAM};
use super::image::{self, Segment};
use super::line::Threaded;
use super::transport::Transport;
use crate::{Error, ModelFile, Result};

/// How long QEMU may take to start on a busy computer, and how often it is looked for.
const START_TIMEOUT: Duration = Duration::from_secs(30);
const START_INTERVAL: Duration = Duration::from_millis(2);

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
        let timeout = Duration::from_secs(6) + Duration::from_micros(2 * bytes as u64);
        let name = format!("the emulated {}", self.board.name);
        // On Windows, QEMU drops bytes of its standard input, so the line is a socket.
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(no_socket)?;
        let address = listener.local_addr().map_err(no_socket)?;
        let mut emulator = self.spawn(&format!("tcp:{address},nodelay=on"))?;
        let Some(line) = accept(&listener, &mut emulator).map_err(no_socket)? else {
            return Err(Error::Device(emulator.explain_end()));
        };
        Device::handshake(Transport::new(name, line, Some(emulator)), timeout)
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
        Emulator::start(command.args(self.arguments), folder)
    }
}

/// The line to QEMU once that has connected, or `None` if it has ended instead.
fn accept(listener: &TcpListener, emulator: &mut Emulator) -> io::Result<Option<Threaded>> {
    listener.set_nonblocking(true)?;
    let give_up = Instant::now() + START_TIMEOUT;
    while emulator.process.try_wait()?.is_none() {
        match listener.accept() {
            Ok((socket, _)) => {
                // On some systems the socket takes over the listener's mode.
                socket.set_nonblocking(false)?;
                socket.set_nodelay(true)?;
                return Ok(Some(Threaded::new(socket.try_clone()?, socket)));
            }
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
            Err(_) if Instant::now() > give_up => return Err(io::ErrorKind::TimedOut.into()),
            Err(_) => std::thread::sleep(START_INTERVAL),
        }
    }
    Ok(None)
}

fn no_socket(error: io::Error) -> Error {
    Error::Device(format!("cannot connect to QEMU through the loopback interface: {error}"))
}
