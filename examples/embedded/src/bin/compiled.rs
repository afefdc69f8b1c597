//! A model that is part of the program. The compiler checks it, and no loader is linked.
#![no_std]
#![no_main]

#[path = "../iris.rs"]
mod iris;

use cortex_m_semihosting::{debug, hprintln};
use panic_halt as _;

#[cortex_m_rt::entry]
fn main() -> ! {
    for row in [[5.1, 3.5], [5.7, 2.8]] {
        match iris::predict(&row) {
            Some(class) => hprintln!("class {}", iris::CLASS_NAMES[class]),
            None => hprintln!("unknown"),
        }
    }
    loop {
        debug::exit(debug::EXIT_SUCCESS);
    }
}
