//! As much of gdb's remote protocol as it takes to debug QEMU's Cortex-M.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

/// The most bytes in one read or write; QEMU's packets hold 4096 hexadecimal digits.
const CHUNK: usize = 1024;

/// A connection to QEMU's gdb stub.
#[derive(Debug)]
pub struct Gdb(BufReader<UnixStream>);

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `None` for an error, which has three characters.
fn unhex(text: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
    (0..text.len()).step_by(2).map(byte).collect()
}

impl Gdb {
    pub fn new(stream: UnixStream) -> Self {
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        let mut gdb = Self(BufReader::new(stream));
        // QEMU serves single registers only to a client that has asked for their description.
        gdb.ask("qXfer:features:read:target.xml:0,fff");
        gdb
    }

    pub fn send(&mut self, packet: &str) {
        let checksum = packet.bytes().fold(0, u8::wrapping_add);
        self.0.get_mut().write_all(format!("${packet}#{checksum:02x}").as_bytes()).unwrap();
        self.0.skip_until(b'+').unwrap();
    }

    pub fn receive(&mut self) -> String {
        let mut packet = Vec::new();
        self.0.skip_until(b'$').unwrap();
        self.0.read_until(b'#', &mut packet).unwrap();
        self.0.read_exact(&mut [0; 2]).unwrap();
        self.0.get_mut().write_all(b"+").unwrap();
        packet.pop();
        String::from_utf8(packet).unwrap()
    }

    pub fn ask(&mut self, packet: &str) -> String {
        self.send(packet);
        self.receive()
    }

    /// Whether a packet is waiting, which while the core runs means that it has stopped.
    pub fn has_news(&mut self) -> bool {
        self.0.get_ref().set_nonblocking(true).unwrap();
        let news = self.0.fill_buf().is_ok();
        self.0.get_ref().set_nonblocking(false).unwrap();
        news
    }

    pub fn interrupt(&mut self) {
        self.0.get_mut().write_all(&[3]).unwrap();
    }

    pub fn reset(&mut self) {
        self.send(&format!("qRcmd,{}", hex(b"system_reset")));
        while self.receive() != "OK" {}
    }

    pub fn register(&mut self, number: u32) -> u32 {
        let bytes = unhex(&self.ask(&format!("p{number:x}"))).unwrap();
        u32::from_le_bytes(bytes.try_into().unwrap())
    }

    pub fn set_register(&mut self, number: u32, value: u32) {
        assert_eq!(self.ask(&format!("P{number:x}={}", hex(&value.to_le_bytes()))), "OK");
    }

    pub fn read(&mut self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < length {
            let (at, size) = (address + bytes.len() as u64, CHUNK.min(length - bytes.len()));
            bytes.extend(unhex(&self.ask(&format!("m{at:x},{size:x}")))?);
        }
        Some(bytes)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        let mut chunks = (address..).step_by(CHUNK).zip(bytes.chunks(CHUNK));
        let write = |(at, chunk): (u64, &[u8])| {
            self.ask(&format!("M{at:x},{:x}:{}", chunk.len(), hex(chunk))) == "OK"
        };
        chunks.all(write).then_some(())
    }
}
