//! `max_instructions` and `ram_bytes` against the firmware in QEMU.

use arbusto::cost::{Cost, flash::kernels};
use arbusto_tests::Folder;

use crate::answers::wild_rows;
use crate::layouts::Layouts;

#[test]
fn no_row_exceeds_the_bounds_even_on_the_longest_paths_and_subnormal_floats() {
    let count = arbusto_tests::model_count(32);
    let (folder, mut layouts, mut faults) = (Folder::new(), Layouts::slowest(4), Vec::new());
    let files = std::iter::repeat_with(|| layouts.model());
    for file in files.filter(|file| file.device_bytes().len() < 6000).take(count) {
        file.save(folder.path("model.arb")).unwrap();
        let names: Vec<_> = file.about().columns.iter().map(|column| &column.name[..]).collect();
        let mut table = names.join(",");
        for row in wild_rows(&file, 12) {
            let cell = |value: &f32| if value.is_finite() { value.to_string() } else { "0".into() };
            table += &format!("\n{}", row.iter().map(cell).collect::<Vec<_>>().join(","));
        }
        folder.write("rows.csv", table);
        let run = folder.json("run model.arb rows.csv --board microbit");
        let [most, stack] =
            ["instructions_max", "stack_bytes"].map(|key| run[key].as_u64().unwrap());
        let (cost, parts) = (Cost::of(&file.model()), *file.model().parts());
        let ram = stack + 4 * parts.scorer.scratch_words() as u64;
        let (bound, ram_bound, names) = (cost.max_instructions, cost.ram_bytes, kernels(&parts));
        let line = format!("{most} of {bound} instructions, {ram} of {ram_bound} bytes: {names:?}");
        println!("{line}");
        faults.extend((most > bound || ram > ram_bound || bound > 10 * most).then_some(line));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
