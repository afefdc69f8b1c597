//! No bytes on the serial line hang or crash the firmware, and the next request works.
#![no_main]

#[allow(dead_code)]
#[path = "../../firmware/tests/host/flash.rs"]
mod flash;
#[allow(dead_code)]
#[path = "../../firmware/tests/host/simulation.rs"]
mod simulation;

use arbusto_firmware::Slots;
use arbusto_firmware::sensor::NoSensor;
use arbusto_protocol::message::{Reply, Request};

const LAST: u16 = u16::MAX;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut cells = vec![0xff; 4096];
    let mut slots = Slots::new(flash::Flash::powered(&mut cells));
    let model = simulation::model(3);
    slots.begin(model.len() as u32).unwrap();
    slots.write(0, &model).unwrap();
    slots.commit(|_| Ok(())).unwrap();

    // What parses as a request is sent in a sound frame, so that the code behind the CRC is
    // reached. Everything else goes as it is.
    let (mut line, mut rest) = (Vec::new(), bytes);
    while let [first, others @ ..] = rest {
        rest = match postcard::take_from_bytes::<(u8, Request<'_>)>(rest) {
            Ok(((tag, request), after)) => {
                line.extend(simulation::encode(tag.into(), &request));
                after
            }
            Err(_) => {
                line.push(*first);
                others
            }
        };
    }
    line.extend(simulation::encode(LAST, &Request::Hello));
    let transcript = simulation::run(&mut cells, &line, NoSensor, &Default::default());
    assert!(matches!(transcript.replies(LAST)[..], [Reply::Status(_)]));
    assert!(Slots::new(flash::Flash::powered(&mut cells)).active().is_some());
});
