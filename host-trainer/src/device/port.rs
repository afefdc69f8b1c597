//! Boards on a serial port.

use std::io::ErrorKind;
use std::time::Duration;

use arbusto_protocol::BAUD;

use super::connection::Device;
use crate::{Error, Result};

/// How long a read may block before it is checked whether the port is still wanted.
const READ_TIMEOUT: Duration = Duration::from_millis(50);

const WRITE_TIMEOUT: Duration = Duration::from_secs(1);

impl Device {
    /// Connects to the firmware on a serial port, such as `/dev/ttyACM0` or `COM3`.
    pub fn open(port: &str) -> Result<Self> {
        let open = || {
            let writer = serialport::new(port, BAUD).timeout(WRITE_TIMEOUT).open()?;
            writer.clear(serialport::ClearBuffer::Input)?;
            let mut reader = writer.try_clone()?;
            reader.set_timeout(READ_TIMEOUT)?;
            Ok((reader, writer))
        };
        let (reader, writer) = open().map_err(|error| cannot_open(port, &error))?;
        Self::over(&format!("the board on {port}"), reader, writer)
    }
}

fn cannot_open(port: &str, error: &serialport::Error) -> Error {
    let advice = match error.kind() {
        serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
            "On Linux, join the group that owns it: `sudo usermod -aG dialout $USER`, and log in again"
                .to_owned()
        }
        serialport::ErrorKind::NoDevice if std::path::Path::new(port).exists() => {
            "Close any other program that is using it".to_owned()
        }
        _ => {
            let ports = serialport::available_ports().unwrap_or_default().into_iter();
            let usb = ports.filter(|port| port.port_type != serialport::SerialPortType::Unknown);
            match usb.map(|port| port.port_name).collect::<Vec<_>>().join(", ") {
                names if names.is_empty() => "Is the board plugged in?".to_owned(),
                names => format!("These were found: {names}"),
            }
        }
    };
    Error::Device(format!("cannot open the serial port {port}: {error}. {advice}"))
}
