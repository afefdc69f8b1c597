//! From the answers for a stream's windows to one event for each occurrence.
//!
//! ```
//! use arbusto_model::Prediction::Class;
//! use arbusto_model::event::{EventRule, EventState};
//!
//! // A model that was trained with a background has such a rule; see `Model::events`.
//! let rule = EventRule { background: 0, start: 2, end: 2 };
//! let mut state = EventState::new();
//! let events = [0, 1, 1, 0, 1, 0, 0, 2].map(|class| rule.step(Class(class), &mut state));
//! assert_eq!(events, [None, None, Some(1), None, None, None, None, None]);
//! ```

use crate::kernel::answer::Prediction;
pub use crate::schema::EventRule;

/// What an [`EventRule`] keeps of the answers so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct EventState {
    /// The class of the latest event, and the windows without that class that would end it.
    current: u16,
    remaining: u8,
    /// The class that may start the next event, and by how many windows it leads the other answers.
    candidate: u16,
    lead: u8,
}

impl EventState {
    /// The start of a recording.
    pub const fn new() -> Self {
        Self { current: 0, remaining: 0, candidate: 0, lead: 0 }
    }

    /// The class of the event that has started and not yet ended.
    pub const fn current(&self) -> Option<u16> {
        if self.remaining > 0 { Some(self.current) } else { None }
    }

    /// Whether later events are the same as after [`EventState::new`].
    pub const fn is_idle(&self) -> bool {
        self.remaining == 0 && self.lead == 0
    }
}

impl EventRule {
    /// Takes the answer for the next window. If an event starts, gives its class, which is that of
    /// the answer. "Unknown" counts as the background.
    #[inline]
    pub fn step(&self, answer: Prediction, state: &mut EventState) -> Option<u16> {
        let mut class = answer.class().unwrap_or(self.background);
        if state.remaining > 0 {
            state.remaining -= 1;
            if class == state.current {
                (state.remaining, class) = (self.end, self.background);
            }
        }
        if class == self.background || (state.lead > 0 && class != state.candidate) {
            state.lead = state.lead.saturating_sub(1);
            return None;
        }
        state.candidate = class;
        if state.lead < self.start {
            state.lead += 1;
        }
        if state.lead < self.start || state.remaining > 0 {
            return None;
        }
        (state.current, state.remaining, state.lead) = (class, self.end, 0);
        Some(class)
    }
}
