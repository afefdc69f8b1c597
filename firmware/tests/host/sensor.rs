//! Sampling keeps its pace, and survives a sensor that fails or stalls.

use std::cell::Cell;

use arbusto_firmware::Delay;
use arbusto_firmware::sensor::{Fault, Lsm303agrAccelerometer, Sensor};
use arbusto_protocol::message::{Reading, Reply, Request};
use embedded_hal::delay::DelayNs;
use embedded_hal::i2c::{ErrorKind, ErrorType, I2c, Operation};

use crate::flash::BYTES;
use crate::simulation::{STEP, encode, run};

/// Gives the number of the reading and of the set-up. The third fails, and the fifth is slow.
struct Moody<'a> {
    time: &'a Cell<u32>,
    reads: i16,
    starts: i16,
}

impl Sensor for Moody<'_> {
    const HIGHEST_MILLIHERTZ: Option<u32> = Some(100_000);

    fn start(&mut self, _: u32, _: &mut impl DelayNs) -> Result<(), Fault> {
        self.starts += 1;
        Ok(())
    }

    fn read(&mut self) -> Result<Reading, Fault> {
        self.reads += 1;
        if self.reads == 5 {
            self.time.set(self.time.get().wrapping_add(65 * STEP));
        }
        if self.reads == 3 { Err(Fault) } else { Ok([self.reads, self.starts, 0]) }
    }
}

#[test]
fn faults_and_late_samples_are_reported_across_a_wrap_of_the_clock() {
    let time = Cell::new(u32::MAX - 50 * STEP);
    let request = encode(1, &Request::Record { millihertz: 50_000 });
    let sensor = Moody { time: &time, reads: 0, starts: 0 };
    let transcript = run(&mut [0; BYTES], &request, sensor, &time);
    let sample = |index, reading| Reply::Sample { index, reading };
    let expected = [
        Reply::Done,
        sample(0, Some([1, 1, 0])),
        sample(1, Some([2, 1, 0])),
        sample(2, None),
        sample(3, Some([4, 2, 0])),
        sample(4, Some([5, 2, 0])),
        // 65 ms are more than three periods.
        sample(7, Some([6, 2, 0])),
        sample(8, Some([7, 2, 0])),
    ];
    assert_eq!(transcript.replies(1)[..8], expected);
}

/// The registers of an LSM303AGR's accelerometer.
struct Registers([u8; 128]);

impl ErrorType for Registers {
    type Error = ErrorKind;
}

impl I2c for Registers {
    fn transaction(&mut self, address: u8, steps: &mut [Operation<'_>]) -> Result<(), ErrorKind> {
        match (address, steps) {
            (0x19, [Operation::Write([at, value])]) => self.0[usize::from(*at)] = *value,
            (0x19, [Operation::Write([at]), Operation::Read(bytes)]) => {
                bytes.copy_from_slice(&self.0[usize::from(*at & 0x7f)..][..bytes.len()]);
            }
            _ => {}
        }
        Ok(())
    }
}

#[test]
fn the_accelerometer_is_set_up_as_its_data_sheet_says_and_gives_milli_g() {
    let (mut registers, mut ticks) = (Registers([0; 128]), 0);
    let mut clock = || {
        ticks += 1;
        ticks
    };
    let mut delay = Delay { clock: &mut clock, hertz: 1000 };
    assert_eq!(Lsm303agrAccelerometer::new(&mut registers).start(50_000, &mut delay), Err(Fault));

    // Its identity; then 256, -256 and 1 in the top 12 bits, which are 4 mg each at 8 g.
    registers.0[0x0f] = 0x33;
    registers.0[0x28..0x2e].copy_from_slice(&[0x00, 0x10, 0x00, 0xf0, 0x10, 0x00]);
    let mut sensor = Lsm303agrAccelerometer::new(&mut registers);
    sensor.start(50_000, &mut delay).unwrap();
    assert_eq!(sensor.read(), Ok([1024, -1024, 4]));
    // 100 Hz on all axes; block update, 8 g and high resolution.
    assert_eq!((registers.0[0x20], registers.0[0x23]), (0x57, 0xa8));
    assert!(ticks > 70, "it settles in seven periods of 10 ms, but {ticks} ms have passed");
}
