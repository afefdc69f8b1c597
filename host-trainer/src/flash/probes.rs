//! Finds and opens the one probe that the user means.

use std::io::ErrorKind;

use probe_rs::probe::list::{Accessibility, Lister, ProbeListItem};
use probe_rs::probe::{DebugProbeSelector, Probe};

use super::errors::causes;
use super::espressif;
use crate::{Error, Result};

/// Opens the only probe, or the one that `choice` names: by its serial number, by `VID:PID` or by
/// `VID:PID:SERIAL`.
pub fn open_probe(lister: &Lister, choice: Option<&str>) -> Result<Probe> {
    espressif::register();
    let all = lister.list_all_with_access();
    let selector = choice.and_then(|choice| choice.parse::<DebugProbeSelector>().ok());
    let is_meant = |probe: &&ProbeListItem| {
        choice.is_none()
            || probe.info.serial_number.as_deref() == choice
            || selector.as_ref().is_some_and(|selector| selector.matches_probe(&probe.info))
    };
    let message = match all.iter().filter(is_meant).collect::<Vec<_>>()[..] {
        [probe] => return open(lister, probe),
        [] if all.is_empty() => "no debug probe was found. Connect the board or its probe with a \
            USB cable that carries data. Without one, --dry-run shows what would be written, and \
            `arbusto run` tries the model in QEMU"
            .to_owned(),
        [] => format!("no probe matches --probe. These are connected:{}", choices(&all)),
        ref several => {
            format!("several probes are connected; choose one:{}", choices(several.iter().copied()))
        }
    };
    Err(Error::Device(message))
}

fn choices<'a>(probes: impl IntoIterator<Item = &'a ProbeListItem>) -> String {
    let line = |ProbeListItem { info, .. }: &ProbeListItem| {
        format!("\n  --probe {}  ({})", DebugProbeSelector::from(info), info.identifier)
    };
    probes.into_iter().map(line).collect()
}

fn open(lister: &Lister, probe: &ProbeListItem) -> Result<Probe> {
    let (name, vendor) = (&probe.info.identifier, probe.info.vendor_id);
    lister.open(&probe.info).map_err(|error| {
        let mut chain =
            std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
        let denied = probe.accessibility == Accessibility::PermissionDenied
            || chain.any(|cause| {
                cause.downcast_ref().map(std::io::Error::kind) == Some(ErrorKind::PermissionDenied)
            });
        Error::Device(match denied {
            true => format!(
                "no permission to use the probe {name}. On Linux, put this line in \
                 /etc/udev/rules.d/69-probe.rules, run `sudo udevadm control --reload`, and plug \
                 the probe in again:\n  ATTRS{{idVendor}}==\"{vendor:04x}\", TAG+=\"uaccess\""
            ),
            false => format!(
                "cannot open the probe {name}: {}. Close any debugger that is using it, or plug \
                 it in again",
                causes(&error)
            ),
        })
    })
}
