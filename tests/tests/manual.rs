//! The manual and the help are true: their commands run, and their links lead somewhere.
//!
//! Commands in `sh` blocks are run, page by page. Those in `shell` blocks need hardware or the
//! reader's own files, so they are only parsed.

use std::path::{Path, PathBuf};
use std::process::Command;

use arbusto_tests::{Folder, binary, root};

fn pages() -> Vec<(PathBuf, String)> {
    let folders = ["", "docs", "docs/benchmarks", "data"].map(|folder| root().join(folder));
    let files = folders.iter().flat_map(|folder| folder.read_dir().unwrap());
    let paths = files.map(|file| file.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn commands(text: &str) -> Vec<String> {
    let joined = text.replace("\\\n", " ");
    let lines = joined.lines().map(|line| line.trim().trim_start_matches("$ "));
    lines.filter(|line| line.starts_with("arbusto ")).map(String::from).collect()
}

fn commands_in_blocks(page: &str, language: &str) -> Vec<String> {
    let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks.filter(|(tag, _)| *tag == language).flat_map(|(_, body)| commands(body)).collect()
}

#[track_caller]
fn assert_parses(command: &str) {
    let words = shlex::split(command).unwrap_or_else(|| panic!("cannot split: {command}"));
    let words =
        words.into_iter().take_while(|word| !["|", ">", "<", "&&"].contains(&word.as_str()));
    if let Err(error) = arbusto::cli::definition().try_get_matches_from(words) {
        assert!(!error.use_stderr(), "{command}\n{error}");
    }
}

#[test]
fn the_commands_in_the_manual_succeed() {
    let mut count = 0;
    for (path, page) in pages() {
        let folder = Folder::new();
        std::os::unix::fs::symlink(root().join("tests"), folder.path("tests")).unwrap();
        for command in commands_in_blocks(&page, "sh") {
            let script = format!("set -o pipefail; arbusto() {{ \"$0\" \"$@\"; }}; {command}");
            let mut shell = Command::new("bash");
            let done = shell.args(["-c", &script]).arg(binary()).current_dir(folder.path(""));
            let done = done.output().unwrap();
            let message = String::from_utf8_lossy(&done.stderr);
            assert!(done.status.success(), "{}: {command}\n{message}", path.display());
            count += 1;
        }
    }
    assert!(count > 20, "only {count} commands were found");
}

#[test]
fn the_commands_that_need_hardware_are_well_formed() {
    let found: Vec<_> =
        pages().iter().flat_map(|(_, page)| commands_in_blocks(page, "shell")).collect();
    assert!(!found.is_empty());
    found.iter().for_each(|command| assert_parses(command));
}

#[test]
fn every_command_has_well_formed_examples_and_is_in_the_reference() {
    let reference = std::fs::read_to_string(root().join("docs/commands.md")).unwrap();
    for command in arbusto::cli::definition().get_subcommands() {
        let (name, examples) =
            (command.get_name(), command.get_after_help().map(|help| help.to_string()));
        let examples = examples.unwrap_or_default();
        assert!(examples.contains(&format!("arbusto {name}")), "`{name}` has no example");
        commands(&examples).iter().for_each(|example| assert_parses(example));
        assert!(reference.contains(&format!("`{name}")), "`{name}` is not in the reference");
    }
}

#[test]
fn every_option_is_in_the_manual() {
    let manual: String = pages().into_iter().map(|(_, page)| page).collect();
    let definition = arbusto::cli::definition();
    let options = definition.get_subcommands().flat_map(|command| command.get_arguments());
    let options = options.filter_map(|option| option.get_long());
    let words: Vec<_> = manual.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    let absent: Vec<_> = options.filter(|name| !words.contains(&&*format!("--{name}"))).collect();
    assert_eq!(absent, [""; 0]);
}

#[test]
fn links_lead_to_files() {
    for (path, page) in pages() {
        let prose = page.split("```").step_by(2);
        let targets = prose.flat_map(|text| text.split("](").skip(1));
        let targets = targets.filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.starts_with("https://")) {
            let target = path.parent().unwrap_or(Path::new("")).join(target);
            assert!(target.exists(), "{} links to {}", path.display(), target.display());
        }
    }
}
