//! No power cut and no bad update loses the model.

use arbusto_firmware::Slots;
use arbusto_model::LoadErrorKind;
use arbusto_protocol::message::Refusal;
use arbusto_protocol::slot::Header;

use crate::flash::{BYTES, Flash, Tear};
use crate::simulation::model;

pub fn update(flash: Flash<'_>, content: &[u8]) -> Result<(), Refusal> {
    let mut slots = Slots::new(flash);
    slots.begin(content.len() as u32)?;
    for (offset, chunk) in (0..).step_by(96).zip(content.chunks(96)) {
        slots.write(offset, chunk)?;
    }
    slots.commit(|_| Ok(()))
}

pub fn boot(cells: &mut [u8]) -> Option<Vec<u8>> {
    Slots::new(Flash::powered(cells)).active().map(|active| active.content.to_vec())
}

#[test]
fn a_cut_in_any_erase_or_write_leaves_the_old_model_or_the_new() {
    use Tear::*;
    for blank in [0x00, 0xff] {
        let mut before = [blank; BYTES];
        // No model; then each slot in turn; then over an older model, and over the same one.
        for new in [20, 35, 25, 35].map(model) {
            let old = boot(&mut before);
            for tear in [Nothing, FirstHalf, SecondHalf, SomeBits, OneBit, All] {
                for power in 0.. {
                    let mut cells = before;
                    if update(Flash { cells: &mut cells, power: Some(power), tear }, &new).is_ok() {
                        assert!(power > new.len() / 4);
                        break;
                    }
                    let found = boot(&mut cells);
                    assert!(found == old || found.as_ref() == Some(&new), "{tear:?} at {power}");
                    update(Flash::powered(&mut cells), &model(3)).unwrap();
                    assert_eq!(boot(&mut cells), Some(model(3)));
                }
            }
            update(Flash::powered(&mut before), &new).unwrap();
            assert_eq!(boot(&mut before), Some(new));
        }
    }
}

#[test]
fn a_damaged_or_oversized_update_is_refused() {
    let mut cells = [0xff; BYTES];
    update(Flash::powered(&mut cells), &model(5)).unwrap();
    let mut damaged = model(6);
    damaged[12] ^= 1;
    let refusal = update(Flash::powered(&mut cells), &damaged);
    assert_eq!(refusal, Err(Refusal::Invalid(LoadErrorKind::Checksum)));
    assert_eq!(update(Flash::powered(&mut cells), &[0; BYTES / 2]), Err(Refusal::TooLarge));
    assert_eq!(boot(&mut cells), Some(model(5)));
}

#[test]
fn a_model_that_rots_gives_way_to_the_one_before() {
    let mut cells = [0xff; BYTES];
    for trees in [5, 6] {
        update(Flash::powered(&mut cells), &model(trees)).unwrap();
    }
    cells[BYTES / 2 + 50] ^= 4;
    assert_eq!(boot(&mut cells), Some(model(5)));
}

#[test]
fn a_model_across_both_slots_is_never_written_over() {
    let (mut cells, large) = ([0xff; BYTES], model(120));
    assert!(large.len() > BYTES / 2);
    let slot =
        [&Header { generation: 0, length: large.len() as u32 }.to_bytes()[..], &large].concat();
    cells[..slot.len()].copy_from_slice(&slot);
    assert_eq!(update(Flash::powered(&mut cells), &model(2)), Err(Refusal::NoIdleSlot));
    assert_eq!(boot(&mut cells), Some(large));
}
