//! The board's clock, and delays by it.

use embedded_hal::delay::DelayNs;

/// A counter that runs freely at the board's `tick_hertz`, through all 32 bits.
pub trait Clock {
    /// The count. Reading it must always take the same instructions, and no stack.
    fn now(&mut self) -> u32;

    /// The ticks since the count was `then`, across a wrap too.
    fn since(&mut self, then: u32) -> u32 {
        self.now().wrapping_sub(then)
    }
}

impl<F: FnMut() -> u32> Clock for F {
    #[inline(always)]
    fn now(&mut self) -> u32 {
        self()
    }
}

/// Waits by watching a clock.
pub struct Delay<'a, C> {
    /// The clock.
    pub clock: &'a mut C,
    /// Its ticks in a second.
    pub hertz: u32,
}

impl<C: Clock> DelayNs for Delay<'_, C> {
    fn delay_ns(&mut self, nanoseconds: u32) {
        let ticks = u64::from(nanoseconds) * u64::from(self.hertz) / 1_000_000_000;
        let start = self.clock.now();
        while u64::from(self.clock.since(start)) <= ticks {}
    }
}
