//! The QEMU process: starts it, and makes sure that it ends.

use std::io::{self, ErrorKind};
use std::process::{Child, Command, ExitStatus, Stdio};

use tempfile::TempDir;

use crate::{Error, Result};

pub(super) const PROGRAM: &str = "qemu-system-arm";

/// Where QEMU's own messages go, in its folder.
const LOG: &str = "messages";

/// A running QEMU. It ends when this is dropped, or when this process ends in any way.
#[derive(Debug)]
pub struct Emulator {
    pub(super) process: Child,
    folder: TempDir,
    _watchdog: Watchdog,
}

impl Emulator {
    /// Runs `command` with its output on a pipe. `folder` is removed when it ends.
    pub(super) fn start(command: &mut Command, folder: TempDir) -> Result<Self> {
        let log = folder.path().join(LOG);
        let log = std::fs::File::create(&log).map_err(Error::io(&log))?;
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log);

        let cannot_start = |error| Error::Device(format!("cannot start QEMU: {error}"));
        let watchdog = Watchdog::watch(command, &folder).map_err(cannot_start)?;
        let process = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::Device(format!(
                "QEMU is not installed: there is no {PROGRAM} on the PATH. Install it with \
                 `apt install qemu-system-arm`, `dnf install qemu-system-arm` or `brew install qemu`"
            )),
            _ => cannot_start(error),
        })?;
        Ok(Self { process, folder, _watchdog: watchdog })
    }

    /// Why QEMU has ended, in its own words.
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
/// the end of a pipe that only this process holds, and then ends the group that it shares with
/// QEMU.
#[derive(Debug)]
struct Watchdog(Option<Child>);

impl Watchdog {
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

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.as_mut().map(Child::wait);
    }
}
