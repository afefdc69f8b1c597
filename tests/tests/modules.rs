//! The host's imports run one way: no modules of one folder use each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use arbusto_tests::root;

/// The path of a module or an item from the crate's root.
type ItemPath = Vec<String>;

/// What one source file names.
#[derive(Default)]
struct Module {
    /// Every path in its code that may lead into the crate, but for those that it only re-exports.
    uses: Vec<Vec<String>>,
    /// The path behind each name that it imports.
    imports: BTreeMap<String, Vec<String>>,
}

/// The words and signs of some source, without its comments and unit tests.
fn tokens(source: &str) -> Vec<&str> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let is_sign = |c: char| !c.is_alphanumeric() && c != '_';
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let pieces = lines.flat_map(|line| line.split_inclusive(is_sign)).flat_map(|piece| {
        let (word, sign) = piece.split_at(piece.trim_end_matches(is_sign).len());
        [word, sign.trim()]
    });
    pieces.filter(|token| !token.is_empty()).collect()
}

/// Takes a path such as `a::{b, c::d}` off the front of `tokens`, and gives each path in it.
fn paths(tokens: &mut &[&str]) -> Vec<Vec<String>> {
    let Some((&first, rest)) = tokens.split_first() else { return Vec::new() };
    *tokens = rest;
    let mut found = Vec::new();
    match (first, rest) {
        ("{", _) => {
            while let Some((&next, rest)) = tokens.split_first() {
                match next {
                    "," | "}" => *tokens = rest,
                    _ => found.extend(paths(tokens)),
                }
                if next == "}" {
                    break;
                }
            }
        }
        (_, [":", ":", rest @ ..]) => {
            *tokens = rest;
            found.extend(
                paths(tokens).into_iter().map(|tail| [vec![first.to_owned()], tail].concat()),
            );
        }
        _ => found.push(vec![first.to_owned()]),
    }
    found
}

fn parse(source: &str) -> Module {
    let (all, mut module) = (tokens(source), Module::default());
    let mut rest = &all[..];
    while let [first, after @ ..] = rest {
        let before = &all[..all.len() - rest.len()];
        if matches!(after, [":", ":", ..]) {
            for path in paths(&mut rest) {
                if before.last() == Some(&"use") {
                    module.imports.insert(path[path.len() - 1].clone(), path.clone());
                }
                if !matches!(before, [.., "pub" | ")", "use"]) {
                    module.uses.push(path);
                }
            }
        } else {
            // An item that is re-exported may also be used by its bare name.
            module.uses.extend(module.imports.get(*first).cloned());
            rest = after;
        }
    }
    module
}

fn read(folder: &Path, path: &ItemPath, modules: &mut BTreeMap<ItemPath, Module>) {
    for file in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let below = [&path[..], &[name.to_owned()]].concat();
        if file.is_dir() {
            read(&file, &below, modules);
        } else if file.extension().is_some_and(|it| it == "rs") && name != "tests" {
            let own = if matches!(name, "mod" | "lib") { path.clone() } else { below };
            modules.insert(own, parse(&std::fs::read_to_string(&file).unwrap()));
        }
    }
}

/// The module that defines what `path` names in the module `from`, unless another crate does.
fn definition(
    modules: &BTreeMap<ItemPath, Module>,
    from: &ItemPath,
    path: &[String],
) -> Option<ItemPath> {
    let mut at = from.clone();
    for (index, name) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => at = child,
            // The root offers `Rows` as a part of `table`, where it is not defined.
            "Rows" if at == ["table"] => return Some(vec!["rows".to_owned()]),
            _ => match modules[&at].imports.get(name).filter(|import| import[0] != *name) {
                Some(import) => {
                    return definition(modules, &at, &[import, &path[index + 1..]].concat());
                }
                None => return (index > 0).then_some(at),
            },
        }
    }
    Some(at)
}

/// The uses that are left once every module that uses no other, or that none uses, is taken away.
fn cycles(modules: &BTreeMap<ItemPath, Module>) -> BTreeSet<(String, String)> {
    let mut edges = BTreeSet::new();
    for (from, module) in modules {
        for to in module.uses.iter().filter_map(|path| definition(modules, from, path)) {
            // Two files are compared in the folder where their paths part.
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let [from, to] = [from, &to].map(|path| path[..path.len().min(shared + 1)].join("::"));
            edges.extend((from != to).then_some((from, to)));
        }
    }
    loop {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| used.contains(from) && users.contains(to));
        if edges.len() == before {
            return edges;
        }
    }
}

#[test]
fn the_hosts_modules_have_no_cycle() {
    let mut modules = BTreeMap::new();
    read(&root().join("host-trainer/src"), &Vec::new(), &mut modules);
    assert!(modules.len() > 100);
    let found = cycles(&modules);
    assert!(found.is_empty(), "these uses form cycles: {found:#?}");
}

#[test]
fn a_cycle_through_a_re_export_is_found() {
    let files = [
        ("", "pub use a::inner::A;"),
        ("a", "pub mod inner;"),
        ("a inner", "use crate::{b::B, c};\npub struct A(B);"),
        ("b", "pub struct B(Box<crate::A>);"),
        ("c", ""),
    ];
    let module = |(path, source): (&str, &str)| {
        (path.split_whitespace().map(String::from).collect(), parse(source))
    };
    let expected = [("a", "b"), ("b", "a")].map(|(from, to)| (from.to_owned(), to.to_owned()));
    assert_eq!(cycles(&files.map(module).into()), expected.into());
}
