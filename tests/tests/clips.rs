//! The window that clips and blocks suggest, and where windows end.

use arbusto_tests::{Folder, csv, wav};

/// A folder whose `clips/` has five low and five high tones, of `longest` samples or a few less.
fn tones(hertz: u32, longest: usize) -> Folder {
    let folder = Folder::new();
    for (label, pace) in [("low", 0.1), ("high", 1.3)] {
        std::fs::create_dir_all(folder.path(&format!("clips/{label}"))).unwrap();
        for take in 0..5 {
            let value = |at| ((900 + take) as f64 * (pace * at as f64).sin()) as i16;
            let bytes = (0..longest - 10 * take).flat_map(|at| value(at).to_le_bytes());
            let clip = wav(1, 1, hertz, 16, &Vec::from_iter(bytes));
            folder.write(&format!("clips/{label}/{take}.wav"), clip);
        }
    }
    folder
}

#[test]
fn short_clips_get_a_window_that_holds_them_and_long_ones_a_second() {
    for (hertz, longest, window) in [(8000, 2048, 2048), (48_000, 4096, 4096), (1024, 3000, 1024)] {
        let folder = tones(hertz, longest);
        let (_, notes) = folder.expect(0, "train clips --model tree --validate none -o m.arb");
        assert!(notes.contains(&format!("a window of {window} samples")), "{notes}");
        assert_eq!(folder.json("inspect m.arb")["window"]["length"], window);
        assert_eq!(folder.score("clips", "accuracy"), 1.0);
    }
}

#[test]
fn equal_blocks_get_the_advice_and_a_sorted_table_does_not() {
    let folder = Folder::new();
    let notes = |data: &str| folder.expect(0, &format!("train {data} --model tree -o m.arb")).1;
    let line = |row: usize| format!("{},{},{}", row / 30, row * 7 % 11, ["a", "b"][row / 150]);
    folder.write("blocks.csv", csv("recording,x,label", 300, line));
    assert!(notes("blocks.csv").contains("give --window 30 --hop 30"));
    assert!(!notes("blocks.csv --window 30").contains("blocks of"));
    assert!(!notes("blocks.csv --features x").contains("--window"));
}

#[test]
fn positions_name_the_recording_and_count_its_samples_across_labels() {
    let folder = Folder::new();
    let line = |row: usize| {
        let (take, class) = (["first", "\"a,b\""][row / 20], row / 10 % 2);
        format!("{take},{},{class}", 9 * class + row % 3)
    };
    folder.write("log.csv", csv("take,x,label", 40, line));
    folder.fit("log.csv --recording take --window 8 --hop 8 --model tree");
    let expected =
        "recording,sample,prediction\nfirst,7,0\nfirst,17,1\n\"a,b\",7,0\n\"a,b\",17,1\n";
    assert_eq!(folder.ok("predict m.arb log.csv --positions"), expected);

    let quiet = "1\n".repeat(8);
    folder.write("new.csv", format!("x\n{quiet}\n{quiet}{quiet}"));
    assert!(folder.ok("predict m.arb new.csv --positions").ends_with("\n1,7,0\n2,7,0\n2,15,0\n"));
    let both = folder.ok("predict m.arb new.csv log.csv --positions");
    assert!(both.contains("\nnew.csv,7,0\nnew.csv#2,7,0\nnew.csv#2,15,0\nlog.csv#first,7,0\n"));

    folder.fit("log.csv --features x --model tree");
    assert!(folder.fails("predict m.arb log.csv --positions").contains("with a window"));
}
