//! `score` for trees: every tree is walked, and its leaf added.

use arbusto_model::spec::{Sum, Tree};

use super::branches::Forest;
use super::syntax::{Score, Source};
use super::words::Input;

/// Up to this many scores, each gets its starting value from a statement of its own.
const UNROLLED_SCORES: usize = 64;

/// The most statements that adding whole rows may take.
const UNROLLED_ADDITIONS: usize = 4096;

/// The element of a table at the word `index`, which is in range.
fn element(source: &Source, table: &str, index: &str) -> String {
    source.pick(
        format!("{table}[{index}]"),
        format!("*{table}.get(({index}) as usize).unwrap_or(&0)"),
    )
}

fn start<N: Score>(source: &mut Source, bias: &[N]) {
    if bias.len() <= UNROLLED_SCORES {
        for (output, &bias) in bias.iter().enumerate() {
            source.line(format!("scores[{output}] = {};", source.number(bias)));
        }
        return;
    }
    let table = source.table("bias", &bias.iter().map(|bias| bias.word()).collect::<Vec<_>>());
    let value = source.score::<N>(element(source, &table, "v"));
    source.either(
        format!("for (v = 0; v < $$_SCORES; v++) ((volatile $_score_t *)scores)[v] = {value};"),
        format!("for (v, score) in scores.iter_mut().enumerate() {{ *score = {value}; }}"),
    );
}

/// Adds the score that `word` stands for to the one at `index`.
fn add<N: Score>(source: &mut Source, index: &str, word: &str) {
    let sum = source.add::<N>("PLACE", source.score::<N>(word));
    source.with_element("scores", index, &format!("PLACE = {sum};"));
}

pub(super) fn votes(source: &mut Source, input: &Input, trees: &[Tree], classes: usize) {
    let forest = Forest::new(input, trees, |class| class);
    source.score_function(|source| {
        start(source, &vec![0; classes]);
        for tree in 0..trees.len() {
            forest.write_tree(source, tree, &|class| class as i32);
            add::<i32>(source, "leaf", "1");
        }
    });
}

pub(super) fn weighted_votes(
    source: &mut Source,
    input: &Input,
    trees: &[Tree],
    bits: u8,
    bias: &[i32],
) {
    let forest = Forest::new(input, trees, |leaf| leaf >> bits);
    source.score_function(|source| {
        start(source, bias);
        for tree in 0..trees.len() {
            forest.write_tree(source, tree, &|leaf| leaf as i32);
            match bias.len() {
                1 => add::<i32>(source, "0", "leaf"),
                _ => add::<i32>(
                    source,
                    &format!("leaf >> {bits}"),
                    &format!("leaf & {}", (1 << bits) - 1),
                ),
            }
        }
    });
}

pub(super) fn rows<N: Score>(source: &mut Source, input: &Input, sum: &Sum<N>) {
    let forest = Forest::new(input, &sum.trees, |_| 0);
    let (width, rows) = (usize::from(sum.width), Rows::new(source, sum));
    source.score_function(|source| {
        start(source, &sum.bias);
        for tree in 0..sum.trees.len() {
            let first = tree * width % sum.bias.len();
            match &rows {
                Rows::Single => {
                    forest.write_tree(source, tree, &|leaf| sum.values[leaf as usize].word());
                    add::<N>(source, &first.to_string(), "leaf");
                }
                Rows::Whole(table) => {
                    forest.write_tree(source, tree, &|leaf| leaf as i32 * width as i32);
                    add_whole::<N>(source, table, first, width);
                }
                Rows::Sparse(SparseRows { table, starts }) => {
                    forest.write_tree(source, tree, &|leaf| starts[leaf as usize]);
                    add_sparse::<N>(source, table, first);
                }
            }
        }
    });
}

/// Adds the row at `leaf` to `width` scores from `first` on, without a loop.
fn add_whole<N: Score>(source: &mut Source, table: &str, first: usize, width: usize) {
    let rust = format!(
        "if let Some(row) = {table}.get(leaf as usize..).and_then(<[i32]>::first_chunk::<{width}>)"
    );
    source.block(source.pick(String::new(), rust), |source| {
        source.either(format!("const int32_t *row = {table} + leaf;"), "");
        for at in 0..width {
            let score = format!("scores[{}]", first + at);
            let sum = source.add::<N>(&score, source.score::<N>(format!("row[{at}]")));
            source.line(format!("{score} = {sum};"));
        }
    });
}

/// Adds the pairs from `leaf` on, whose places count from the score `first`.
fn add_sparse<N: Score>(source: &mut Source, table: &str, first: usize) {
    source.block(source.pick("for (;;)", "loop"), |source| {
        source.line(format!("v = {};", element(source, table, "leaf")));
        let value = element(source, table, "leaf + 1");
        add::<N>(source, &format!("{first} + (v >> 1)"), &value);
        source.when("(v & 1) == 0", |source| source.line("break;"));
        source.line("leaf += 2;");
    });
}

/// How the rows of the leaves are kept.
enum Rows {
    /// Each is one number, which stands in the code.
    Single,
    /// In the table of this name, as they are.
    Whole(String),
    Sparse(SparseRows),
}

impl Rows {
    fn new<N: Score>(source: &mut Source, sum: &Sum<N>) -> Self {
        let width = usize::from(sum.width);
        let words: Vec<_> = sum.values.iter().map(|value| value.word()).collect();
        let filled = words.iter().filter(|&&word| word != 0).count() as f64 / words.len() as f64;
        // A turn of the sparse loop costs three integer additions, and little beside a float's.
        let is_dense = filled >= if N::FLOAT { 0.8 } else { 0.3 };
        match width {
            1 => Self::Single,
            _ if is_dense && width * sum.trees.len() <= UNROLLED_ADDITIONS => {
                Self::Whole(source.table("rows", &words))
            }
            _ => Self::Sparse(SparseRows::new(source, sum)),
        }
    }
}

/// Rows without their zeros, as pairs of words: twice the place, plus 1 if more pairs follow; and
/// the value.
struct SparseRows {
    table: String,
    starts: Vec<i32>,
}

impl SparseRows {
    fn new<N: Score>(source: &mut Source, sum: &Sum<N>) -> Self {
        // Adding zero changes only a score of -0, which a sum can be only if its bias is.
        let keep_zeros = N::FLOAT && sum.bias.iter().any(|bias| bias.word() == i32::MIN);
        let (mut words, mut starts) = (Vec::new(), Vec::new());
        for row in sum.values.chunks(sum.width.into()) {
            starts.push(words.len() as i32);
            let pairs = (0..).zip(row).map(|(place, value)| [2 * place + 1, value.word()]);
            let mut pairs: Vec<_> = pairs.filter(|pair| keep_zeros || pair[1] != 0).collect();
            match pairs.last_mut() {
                Some(last) => last[0] -= 1,
                None => pairs.push([0, 0]),
            }
            words.extend(pairs.as_flattened());
        }
        Self { table: source.table("rows", &words), starts }
    }
}
