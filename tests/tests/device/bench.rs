//! An emulated board on a pseudo-terminal, with QEMU's control socket beside it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use arbusto::ModelFile;
use arbusto::device::{self, Emulator, Qemu};
use arbusto_tests::Folder;
use serde_json::{Value, json};

pub const EMULATED: [&str; 4] = ["microbit", "mps2-an385", "netduinoplus2", "mps2-an505"];

pub struct Bench {
    pub port: String,
    control: BufReader<UnixStream>,
    files: Folder,
    _emulator: Emulator,
}

/// A board with the firmware and no model.
pub fn blank(name: &str) -> Qemu {
    let board = device::board(name).unwrap();
    Qemu::new(board).unwrap().place(device::firmware(board).unwrap())
}

pub fn holding(name: &str, file: &ModelFile) -> Qemu {
    Qemu::new(device::board(name).unwrap()).unwrap().model(file).unwrap()
}

/// Trains a model without validating it, and opens it.
#[track_caller]
pub fn train(folder: &Folder, name: &str, arguments: &str) -> ModelFile {
    folder.ok(&format!("train {arguments} --validate none -o {name}"));
    ModelFile::open(folder.path(name)).unwrap()
}

impl Bench {
    pub fn start(qemu: Qemu) -> Self {
        let files = Folder::new();
        let socket = files.path("qmp");
        let listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        let qemu = qemu.arguments(["-qmp", &format!("unix:{}", socket.display())]);
        let (_emulator, port) = qemu.start_on_pty().unwrap();
        let control = BufReader::new(listener.accept().unwrap().0);
        let mut bench = Self { port, control, files, _emulator };
        bench.execute("qmp_capabilities", json!({}));
        bench
    }

    pub fn execute(&mut self, command: &str, arguments: Value) {
        let request = json!({ "execute": command, "arguments": arguments });
        writeln!(self.control.get_mut(), "{request}").unwrap();
        let replies = (&mut self.control).lines().map(|line| line.unwrap().parse().unwrap());
        let is_reply = |reply: &Value| reply.get("return").or(reply.get("error")).is_some();
        let reply = replies.into_iter().find(is_reply).expect("QEMU answers");
        assert!(reply.get("error").is_none(), "{request}: {reply}");
    }

    pub fn memory(&mut self, address: u32, size: u32) -> Vec<u8> {
        let filename = self.files.path("memory");
        self.execute("memsave", json!({ "val": address, "size": size, "filename": filename }));
        self.files.read("memory")
    }
}
