//! The model that `auto` chooses holds between and a little beyond the data.

use crate::{Job, on_each_seed};

/// The worst error between the set points of a sensor that reads `law(quantity)`.
fn calibrate(job: &mut Job, points: &[f64], law: fn(f64) -> f64, options: &str) -> f64 {
    let lines = job.lines(60 * points.len(), |job, row| {
        let quantity = job.normal(points[row / 20 % points.len()], 0.02);
        format!("{:.0},{quantity:.2}", job.normal(law(quantity), 5.0))
    });
    job.train(&lines, options);
    job.score("worst_error", 201, |_, row| {
        format!("{},{}", law(row as f64 / 2.0), row as f64 / 2.0)
    })
}

#[test]
fn a_straight_sensor_is_right_between_its_set_points() {
    let points: [&[f64]; 3] = [&[0.0, 25.0, 50.0, 75.0, 100.0], &[0.0, 10.0, 100.0], &[0.0, 100.0]];
    on_each_seed(|job| {
        for points in points {
            let error = calibrate(job, points, |celsius| 500.0 + 30.0 * celsius, "--task regress");
            assert!(error < 0.5, "{error} with {points:?}");
        }
    });
}

#[test]
fn three_set_points_show_that_a_sensor_is_curved() {
    on_each_seed(|job| {
        let error = calibrate(job, &[0.0, 50.0, 100.0], |it| 30.0 * it + 0.1 * it * it, "");
        assert!(error < 1.5, "{error}, where a line has 4");
    });
}

#[test]
fn a_long_tare_does_not_hide_the_other_set_points() {
    let points = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 25.0, 50.0, 75.0, 100.0];
    assert!(calibrate(&mut Job::new(0), &points, |grams| 500.0 + 30.0 * grams, "") < 0.5);
}

#[test]
fn a_thermistor_is_interpolated_between_its_set_points() {
    let ohms = |celsius: f64| 1e4 * (3950.0 * (1.0 / (celsius + 273.15) - 1.0 / 298.15)).exp();
    let error = calibrate(&mut Job::new(0), &[0.0, 20.0, 40.0, 60.0, 80.0, 100.0], ohms, "");
    assert!(error < 3.5, "{error}, where a staircase has 10");
}

#[test]
fn the_codes_of_modes_are_no_set_points() {
    let line = |job: &mut Job, row: usize| {
        let (x, (mode, effect)) =
            (job.uniform(0.0, 6.0), [(10, 0.0), (20, 1.0), (30, 9.0)][row % 3]);
        format!("{mode},{x},{}", job.normal(effect + x.floor() % 2.0 * 3.0, 0.05))
    };
    let job = &mut Job::new(0);
    let lines = job.lines(900, line);
    assert!(job.printed(&lines, "--flash 2KiB") > 0.97 && job.score("r2", 2000, line) > 0.97);
}

#[test]
fn reference_weights_are_not_taken_for_classes() {
    on_each_seed(|job| {
        let lines = job.lines(50, |job, row| {
            let grams = [0.0, 100.0, 200.0, 500.0, 1000.0][row / 10];
            format!("{:.0},{grams}", job.normal(8000.0 + 420.0 * grams, 30.0))
        });
        job.write("train.csv", &lines);
        let (_, refusal) = job.folder.expect(2, "train train.csv -o m.arb");
        assert!(refusal.contains("--task regress") && refusal.contains("--task classify"));
        job.train(&lines, "--task regress");
        assert!(job.score("worst_error", 1, |_, _| "155000,350".to_owned()) < 5.0);
    });
}

#[test]
fn codes_that_follow_no_law_are_classes() {
    on_each_seed(|job| {
        let lines = job.lines(200, |job, row| {
            format!(
                "{},{}{}",
                job.normal((row / 50) as f64, 0.1),
                job.cells(1, 0.0),
                [7, 40, 3, 12][row / 50]
            )
        });
        assert_eq!(job.train(&lines, "")["classes"].as_array().unwrap().len(), 4);
    });
}

#[test]
fn six_points_on_a_line_give_a_line() {
    on_each_seed(|job| {
        let celsius = [-5.2, 2.4, 9.9, 17.3, 23.8, 30.1];
        let lines = celsius.map(|it| format!("{},{it}", job.normal(500.0 + 10.0 * it, 0.3)));
        job.train(&lines, "");
        assert!(job.score("worst_error", 2, |_, row| ["560,6", "1000,50"][row].to_owned()) < 1.0);
    });
}

#[test]
fn a_parabola_holds_beyond_its_data() {
    on_each_seed(|job| {
        let lines = job.lines(400, |job, _| {
            let x = job.uniform(10.0, 40.0);
            format!("{x},{}", job.normal(2.0 * x + 0.01 * x * x + 5.0, 0.1))
        });
        job.train(&lines, "");
        assert!(job.score("worst_error", 1, |_, _| "50,130".to_owned()) < 1.5);
    });
}

#[test]
fn a_sweep_at_three_temperatures_is_right_between_them() {
    let line = |job: &mut Job, celsius: f64, noise| {
        let (raw, above) = (job.uniform(0.0, 100.0), celsius - 25.0);
        format!("{raw},{celsius},{}", job.normal(raw * (1.0 + 0.004 * above) + 0.3 * above, noise))
    };
    on_each_seed(|job| {
        let lines = job.lines(600, |job, row| {
            let celsius = job.normal(25.0 * (row / 200) as f64, 0.05);
            line(job, celsius, 0.1)
        });
        let method = job.train(&lines, "")["validation_method"].to_string();
        assert!(method.contains("set points"), "{method}");
        assert!(job.score("rmse", 500, |job, row| line(job, row as f64 / 10.0, 0.0)) < 0.1);
    });
}

#[test]
fn a_law_that_really_has_steps_keeps_them() {
    let line = |job: &mut Job, _| {
        let x = job.uniform(0.0, 5.0);
        format!("{x},{}", job.normal(2.5 * x.floor(), 0.02))
    };
    on_each_seed(|job| {
        let lines = job.lines(1500, line);
        job.train(&lines, "");
        assert!(job.score("rmse", 3000, line) < 0.3, "a line has 0.7");
    });
}

#[test]
fn on_two_dozen_rows_auto_is_about_as_good_as_logistic_regression() {
    let line =
        |job: &mut Job, row: usize| job.cells(10, 0.9 * (row % 2) as f64) + ["a", "b"][row % 2];
    let gap = |seed| {
        let job = &mut Job::new(seed);
        let lines = job.lines(24, line);
        let [auto, logistic] = ["", "--model logistic"].map(|options| {
            job.train(&lines, options);
            job.score("accuracy", 2000, line)
        });
        auto - logistic
    };
    let mean = (0..8).map(gap).sum::<f64>() / 8.0;
    assert!(mean > -0.03, "{mean}");
}

#[test]
fn a_handful_of_rows_gives_no_certainty() {
    let job = &mut Job::new(0);
    let apart = job.lines(6, |job, row| job.cells(2, 9.0 * (row % 2) as f64) + ["a", "b"][row % 2]);
    let exclusive_or = ["0,0,a", "0,1,b", "1,0,b", "1,1,a"].map(String::from);
    for lines in [&apart[..], &exclusive_or] {
        job.train(lines, "");
        assert_eq!(job.folder.score("train.csv", "accuracy"), 1.0);
        assert!(job.folder.score("train.csv", "log_loss") > 0.01);
    }
}

#[test]
fn a_few_pascals_between_two_barometers_are_found() {
    let line = |job: &mut Job, _| {
        let (pressure, gap) = (job.uniform(95_000.0, 105_000.0), job.normal(0.0, 5.0));
        format!("{pressure},{},{}", pressure + gap, if gap > 0.0 { "in" } else { "out" })
    };
    on_each_seed(|job| {
        let lines = job.lines(1000, line);
        job.train(&lines, "");
        assert!(job.score("accuracy", 4000, line) > 0.97);
    });
}

#[test]
fn sorting_a_table_spoils_neither_the_model_nor_its_score() {
    let line = |job: &mut Job, _| {
        let (x, y) = (job.uniform(0.0, 6.0), job.uniform(0.0, 6.0));
        format!("{x:.6},{y},{}", job.normal(x.floor() % 2.0 * 2.0 + 0.3 * y, 0.02))
    };
    on_each_seed(|job| {
        let mut lines = job.lines(1000, line);
        lines.sort();
        assert!(job.printed(&lines, "") > 0.9 && job.score("r2", 3000, line) > 0.93);
    });
}

#[test]
fn with_three_rows_for_each_of_many_classes_the_perfect_tree_is_kept() {
    let line = |job: &mut Job, row: usize| {
        let [x, y] = [row / 3 % 32, row / 3 / 32].map(|place| job.normal(place as f64, 0.05));
        format!("{x},{y},class {}", row / 3)
    };
    let job = &mut Job::new(0);
    let lines = job.lines(3 * 1024, line);
    assert_eq!(job.train(&lines, "--max-instructions 9000")["model"], "tree");
    assert_eq!(job.score("accuracy", 3 * 1024, line), 1.0);
}
