//! Choosing among probes, with a list that stands in for USB.

use arbusto::flash::open_probe;
use probe_rs::probe::cmsisdap::CmsisDapFactory;
use probe_rs::probe::list::{Accessibility, Lister, ProbeListItem, ProbeLister};
use probe_rs::probe::{DebugProbeError, DebugProbeInfo, DebugProbeSelector, Probe};

/// Probes by serial number. None opens, and the error says which was tried.
#[derive(Debug)]
struct Connected(&'static [&'static str], Accessibility);

impl ProbeLister for Connected {
    fn open(&self, selector: &DebugProbeSelector) -> Result<Probe, DebugProbeError> {
        Err(DebugProbeError::Other(format!("tried {selector}")))
    }

    fn list_with_access(&self, _: Option<&DebugProbeSelector>) -> Vec<ProbeListItem> {
        let item = |&serial: &&str| {
            let serial = Some(serial.to_owned());
            let info =
                DebugProbeInfo::new("DAPLink", 0xd28, 0x204, serial, &CmsisDapFactory, None, false);
            ProbeListItem { info, accessibility: self.1 }
        };
        self.0.iter().map(item).collect()
    }
}

#[track_caller]
fn assert_says(connected: Connected, choice: Option<&str>, expected: &str) {
    let error = open_probe(&Lister::with_lister(Box::new(connected)), choice).unwrap_err();
    assert!(error.to_string().contains(expected), "{error}");
}

#[test]
fn the_one_probe_that_is_meant_is_opened_and_otherwise_the_choices_are_listed() {
    for (serials, choice, expected) in [
        (&[][..], None, "no debug probe was found"),
        (&["A1"], None, "tried 0d28:0204:A1"),
        (&["A1", "B2"], None, "choose one:\n  --probe 0d28:0204:A1  (DAPLink)\n  --probe 0d28"),
        (&["A1", "B2"], Some("0d28:0204"), "several probes"),
        (&["A1", "B2"], Some("B2"), "tried 0d28:0204:B2"),
        (&["A1", "B2"], Some("0d28:0204:B2"), "tried 0d28:0204:B2"),
        (&["A1"], Some("B2"), "no probe matches"),
    ] {
        assert_says(Connected(serials, Accessibility::Accessible), choice, expected);
    }
}

#[test]
fn a_lack_of_permission_gives_the_udev_rule() {
    let connected = Connected(&["A1"], Accessibility::PermissionDenied);
    assert_says(connected, None, r#"ATTRS{idVendor}=="0d28", TAG+="uaccess""#);
}
