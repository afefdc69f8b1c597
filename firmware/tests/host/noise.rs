//! Whatever the line has carried, the next request works.

use std::cell::Cell;

use arbusto_firmware::sensor::NoSensor;
use arbusto_protocol::message::{PredictionBits, Reply, Request};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::flash::{BYTES, Flash};
use crate::power_cuts::{boot, update};
use crate::simulation::{encode, model, run};

fn push(content: &[u8]) -> Vec<u8> {
    let chunks = (0..).step_by(64).zip(content.chunks(64));
    let writes = chunks.map(|(offset, bytes)| Request::Write { offset, bytes });
    let begin = Request::Begin { length: content.len() as u32 };
    let requests = [begin].into_iter().chain(writes).chain([Request::Commit]);
    requests.flat_map(|request| encode(1, &request)).collect()
}

/// After `line`, a model answers, and another can be pushed.
fn survives(line: &[u8]) {
    let mut cells = [0xff; BYTES];
    update(Flash::powered(&mut cells), &model(4)).unwrap();
    let ask = |tag| encode(tag, &Request::Feed { offset: 0, bytes: &[7] });
    let input = [line, &ask(2), &push(&model(6)), &ask(3)].concat();
    let transcript = run(&mut cells, &input, NoSensor, &Cell::new(0));
    let answer = |tag| match transcript.replies(tag)[..] {
        [Reply::Outcome(outcome), Reply::Done] => outcome.answer,
        ref replies => panic!("{replies:?}"),
    };
    // A model of n trees adds up the numbers below n.
    let sum = |value: f32| PredictionBits::Value(value.to_bits());
    assert!([sum(6.0), sum(190.0)].contains(&answer(2)));
    assert_eq!((answer(3), boot(&mut cells)), (sum(15.0), Some(model(6))));
}

#[test]
fn a_host_may_vanish_at_any_byte_of_a_push() {
    let line = push(&model(20));
    (0..=line.len()).for_each(|length| survives(&line[..length]));
}

#[test]
fn any_byte_of_a_push_may_be_dropped_repeated_or_changed() {
    let line = push(&model(20));
    for (at, &byte) in line.iter().enumerate() {
        for instead in [&[][..], &[byte, byte], &[!byte], &[0]] {
            survives(&[&line[..at], instead, &line[at + 1..]].concat());
        }
    }
}

#[test]
fn noise_and_oversized_frames_are_ignored() {
    let mut random = SmallRng::seed_from_u64(1);
    for length in (0..3000).step_by(37) {
        survives(&(0..length).map(|_| random.random()).collect::<Vec<u8>>());
        survives(&vec![0xff; length]);
        survives(&encode(1, &Request::Feed { offset: 0, bytes: &vec![1; length] }));
    }
}

#[test]
fn intact_requests_in_any_order_do_no_harm() {
    let (mut random, content) = (SmallRng::seed_from_u64(2), model(20));
    for _ in 0..500 {
        let request = |_| {
            let numbers = [0, 0, 1, 32, 64, content.len() as u32, 1 << 31, u32::MAX];
            let [offset, length] = [0; 2].map(|_| numbers[random.random_range(0..numbers.len())]);
            let bytes = content.get(..length as usize).unwrap_or(&content);
            let requests = [
                Request::Hello,
                Request::Begin { length },
                Request::Write { offset, bytes },
                Request::Commit,
                Request::Read { offset },
                Request::Feed { offset, bytes },
                Request::Record { millihertz: offset },
                Request::Monitor,
                Request::FeedStored { offset: 0, start: offset, length: length as u16 },
            ];
            encode(1, &requests[random.random_range(0..requests.len())])
        };
        survives(&(0..30).flat_map(request).collect::<Vec<_>>());
    }
}
