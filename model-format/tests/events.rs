//! The event rule, on answers that are written out by hand.

use arbusto_model::Prediction;
use arbusto_model::event::{EventRule, EventState};

/// In `answers`, `.` is the background, `?` is unknown and a digit is a class. An event is its digit.
fn events(start: u8, end: u8, answers: &str) -> String {
    let (rule, mut state) = (EventRule { background: 0, start, end }, EventState::new());
    let step = |answer: char| {
        let class = answer.to_digit(10).or((answer == '.').then_some(0));
        let answer = class.map_or(Prediction::Unknown, |class| Prediction::Class(class as u16));
        rule.step(answer, &mut state).map_or('.', |class| char::from(b'0' + class as u8))
    };
    answers.chars().map(step).collect()
}

#[test]
fn an_event_starts_when_its_class_leads_and_only_once_until_it_ends() {
    for (start, end, answers, expected) in [
        (1, 1, "11.1221", "1..12.1"),
        (3, 2, "11..11.11111", "........1..."),
        (2, 2, "1212.22", "......2"),
        (2, 3, "11..11...11", ".1........1"),
        (2, 4, "11222222", ".1...2.."),
        (2, 3, "1122...", ".1....."),
        (2, 2, "1??11?1??11", "....1.....1"),
    ] {
        assert_eq!(events(start, end, answers), expected, "{answers}");
    }
}

#[test]
fn the_longest_counts_do_not_overflow() {
    let found = events(255, 255, &("1".repeat(600) + &"2".repeat(600)));
    assert_eq!(Vec::from_iter(found.match_indices(['1', '2'])), [(254, "1"), (854, "2")]);
}
