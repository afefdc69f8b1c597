//! Finds and opens serial ports.

use std::io::{self, ErrorKind};
use std::time::Duration;

use arbusto_protocol::BAUD;
use serialport::{ClearBuffer, SerialPort, SerialPortType};

use super::connection::{ATTEMPTS, Device, TIMEOUT};
use super::line::{Line, read_in_time, write_in_time};
use super::transport::Transport;
use crate::{Error, Result};

const WRITE_TIMEOUT: Duration = Duration::from_secs(1);

/// Windows takes a timeout of 0 ms for none at all.
const LEAST_TIMEOUT: Duration = Duration::from_millis(1);

/// An open serial port.
///
/// One thread both reads and writes it. On Windows a read would hold up another thread's write,
/// even through a cloned handle, and both would share one timeout.
pub struct Port {
    /// What messages call the board.
    pub name: String,
    port: Box<dyn SerialPort>,
}

impl Port {
    pub fn open(path: &str, baud: u32) -> Result<Self> {
        let open = || {
            // A board with its own USB prints nothing until DTR is on.
            let mut port = serialport::new(path, baud).dtr_on_open(true).open()?;
            // DTR without RTS holds an ESP32's boot pin low. A pseudo-terminal has neither.
            let _ = port.write_request_to_send(true);
            port.clear(ClearBuffer::Input).map(|()| port)
        };
        let port = open().map_err(|error| cannot_open(path, &error))?;
        Ok(Self { name: format!("the board on {path}"), port })
    }

    /// Connects to Arbusto's firmware at the other end.
    pub fn into_device(self) -> Result<Device> {
        Device::handshake(Transport::new(self.name.clone(), self, None), TIMEOUT * ATTEMPTS)
    }
}

impl Line for Port {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.port.set_timeout(WRITE_TIMEOUT)?;
        write_in_time(&mut self.port, bytes)
    }

    fn receive(&mut self, time: Duration) -> io::Result<Vec<u8>> {
        self.port.set_timeout(time.max(LEAST_TIMEOUT))?;
        read_in_time(&mut self.port)
    }
}

impl Device {
    /// Connects to the firmware on a serial port, such as `/dev/ttyACM0` or `COM3`.
    pub fn open(port: &str) -> Result<Self> {
        Port::open(port, BAUD)?.into_device()
    }
}

/// The port that is `given`, or else the only one on USB.
pub fn find_port(given: Option<&str>) -> Result<String> {
    given.map_or_else(|| only(usb_ports()), |port| Ok(port.to_owned()))
}

fn usb_ports() -> Vec<String> {
    let ports = serialport::available_ports().unwrap_or_default().into_iter();
    let usb = ports.filter(|port| matches!(port.port_type, SerialPortType::UsbPort(_)));
    distinct(usb.map(|port| port.port_name).collect())
}

fn distinct(mut ports: Vec<String>) -> Vec<String> {
    // macOS lists each port twice, and `/dev/cu.*` is the one for outgoing connections.
    ports.retain(|port| !port.starts_with("/dev/tty."));
    ports.sort();
    ports
}

fn only(mut ports: Vec<String>) -> Result<String> {
    match ports.len() {
        1 => Ok(ports.remove(0)),
        0 => Err(Error::Device(
            "no serial port was found on USB. Connect the board with a cable that carries data, or \
             give --port"
                .to_owned(),
        )),
        _ => Err(Error::Device(format!(
            "there are several serial ports; choose one with --port: {}",
            ports.join(", ")
        ))),
    }
}

fn cannot_open(port: &str, error: &serialport::Error) -> Error {
    let ports = usb_ports();
    let advice = match error.kind() {
        serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
            "On Linux, join the group that owns it: `sudo usermod -aG dialout $USER`, and log in again"
                .to_owned()
        }
        serialport::ErrorKind::NoDevice
            if std::path::Path::new(port).exists() || ports.iter().any(|it| it == port) =>
        {
            "Close any other program that is using it, such as a serial monitor".to_owned()
        }
        _ if ports.is_empty() => "Is the board plugged in?".to_owned(),
        _ => format!("These were found: {}", ports.join(", ")),
    };
    Error::Device(format!("cannot open the serial port {port}: {error}. {advice}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_only_usb_port_is_found_and_several_are_listed() {
        let find = |names: &[&str]| {
            let ports = distinct(names.iter().map(|name| name.to_string()).collect());
            only(ports).unwrap_or_else(|error| error.to_string())
        };
        assert_eq!(find(&["/dev/tty.usb1", "/dev/cu.usb1"]), "/dev/cu.usb1");
        assert!(find(&["COM4", "COM3"]).ends_with("--port: COM3, COM4"));
        assert!(find(&[]).contains("no serial port"));
    }
}
