//! A model that is checked at run time, so that it can be replaced without a new program.
#![no_std]
#![no_main]

use arbusto_model::{Model, Prediction};
use cortex_m_semihosting::{debug, hprintln};
use panic_halt as _;

/// These bytes could as well be a page of flash that an update has written.
static BYTES: &[u8] = include_bytes!("../iris.arb");

#[cortex_m_rt::entry]
fn main() -> ! {
    match Model::load(BYTES) {
        Ok(model) => classify(&model),
        Err(error) => hprintln!("{}", error),
    }
    loop {
        debug::exit(debug::EXIT_SUCCESS);
    }
}

fn classify(model: &Model<'_>) {
    // A model whose `scratch_words()` is more than this gives an error.
    let mut scratch = [0; 16];
    for row in [[5.1f32, 3.5], [5.7, 2.8]] {
        match model.predict(&row, &mut scratch) {
            Ok(Prediction::Class(class)) => hprintln!("class {}", class),
            Ok(_) => hprintln!("unknown"),
            Err(error) => hprintln!("{}", error),
        }
    }
}
