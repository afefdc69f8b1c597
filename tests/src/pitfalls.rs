//! Small inputs on which other tools give wrong answers in silence. Each is rows of `value,label`,
//! parted by spaces, and every learner of trees must get all its rows right.

/// Numbers, or none, with the labels `a` and `b`.
pub const NUMBERS: [&str; 13] = [
    "0,a 1,b",
    "-1,a 0,b",
    "-1,a 1,b",
    "0,a 2,b",
    "0.1,a 0.2,a 0.8,b 0.9,b",
    "1e-7,a 4e-7,b",
    "1,a 1.0000001,b 1.0000002,a 1.0000004,b",
    "-1e-45,a 0,b 1e-45,a",
    "100,a 30000,b 40000,a 60000,b 3e38,a",
    "-3.4e38,a 3.3e38,b 3.4e38,a",
    "100,a 101,a 102,b 103,b",
    "0,a 1,a 10,b 11,b ,a ,a",
    "0,a 1,a 10,b 11,b ,b ,b",
];

/// Categories, and labels that look like indices.
const WORDS: [&str; 3] = ["red,a green,b ,c red,a green,b ,c", "1,3 2,7 3,10", "1,9 2,10 3,été"];

/// Every input.
pub fn all() -> impl Iterator<Item = &'static str> {
    NUMBERS.into_iter().chain(WORDS)
}

/// The file of some copies of an input.
pub fn file(rows: &str, copies: usize) -> String {
    format!("x,label\n{}", format!("{rows} ").repeat(copies).replace(' ', "\n"))
}
