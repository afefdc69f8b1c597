//! The function `score` of a speed export with trees: every tree is walked, and its leaf added.

use arbusto_model::schema::Parts;
use arbusto_model::spec::Sum;

use crate::codegen::{Code, Score};
use crate::stage::forest::ForestWriter;

/// Up to this many scores, each gets its starting value from a statement of its own.
const UNROLLED_SCORES: usize = 64;

/// The most statements that adding whole rows may take.
const UNROLLED_ADDITIONS: usize = 4096;

/// The element of a table at the word `index`, which is in range.
fn element(code: &Code, table: &str, index: &str) -> String {
    code.pick(
        format!("$_i32({table} + {index})"),
        format!("*{table}.get(({index}) as usize).unwrap_or(&0)"),
    )
}

/// Gives each score its starting value.
pub fn start<N: Score>(code: &mut Code, bias: &[N]) {
    if bias.len() <= UNROLLED_SCORES {
        for (output, &bias) in bias.iter().enumerate() {
            code.line(format!("scores[{output}] = {};", code.number(bias)));
        }
        return;
    }
    let table = code.table("bias", &bias.iter().map(|bias| bias.word()).collect::<Vec<_>>());
    let value = code.score::<N>(element(code, &table, "v"));
    code.either(
        format!("for (v = 0; v < $$_SCORES; v++) ((volatile $_score_t *)scores)[v] = {value};"),
        format!("for (v, score) in scores.iter_mut().enumerate() {{ *score = {value}; }}"),
    );
}

/// Adds the score that `word` stands for to the one at `index`.
pub fn add<N: Score>(code: &mut Code, index: &str, word: &str) {
    let sum = code.add::<N>("PLACE", code.score::<N>(word));
    code.with_element("scores", index, &format!("PLACE = {sum};"));
}

/// Writes `score` for trees whose leaves are rows of numbers.
pub fn write_rows<N: Score>(code: &mut Code, parts: &Parts<'_>, sum: &Sum<N>) {
    let forest = ForestWriter::new(parts, &sum.trees, |_| 0);
    let (width, rows) = (usize::from(sum.width), Rows::new(code, sum));
    code.score_function(|code| {
        start(code, &sum.bias);
        for tree in 0..sum.trees.len() {
            let first = tree * width % sum.bias.len();
            match &rows {
                Rows::Single => {
                    forest.write_tree(code, tree, &|leaf| sum.values[leaf as usize].word());
                    add::<N>(code, &first.to_string(), "leaf");
                }
                Rows::Whole(table) => {
                    forest.write_tree(code, tree, &|leaf| leaf as i32 * width as i32);
                    add_whole::<N>(code, table, first, width);
                }
                Rows::Sparse(SparseRows { table, starts }) => {
                    forest.write_tree(code, tree, &|leaf| starts[leaf as usize]);
                    add_sparse::<N>(code, table, first);
                }
            }
        }
    });
}

/// Adds the row at `leaf` to `width` scores from `first` on, without a loop.
fn add_whole<N: Score>(code: &mut Code, table: &str, first: usize, width: usize) {
    let rust = format!(
        "if let Some(row) = {table}.get(leaf as usize..).and_then(<[i32]>::first_chunk::<{width}>)"
    );
    code.block(code.pick(String::new(), rust), |code| {
        code.either(format!("const int32_t *row = {table} + leaf;"), "");
        for at in 0..width {
            let score = format!("scores[{}]", first + at);
            let word = code.pick(format!("$_i32(row + {at})"), format!("row[{at}]"));
            let sum = code.add::<N>(&score, code.score::<N>(word));
            code.line(format!("{score} = {sum};"));
        }
    });
}

/// Adds the pairs from `leaf` on, whose places count from the score `first`.
fn add_sparse<N: Score>(code: &mut Code, table: &str, first: usize) {
    code.block(code.pick("for (;;)", "loop"), |code| {
        code.line(format!("v = {};", element(code, table, "leaf")));
        let value = element(code, table, "leaf + 1");
        add::<N>(code, &format!("{first} + (v >> 1)"), &value);
        code.when("(v & 1) == 0", |code| code.line("break;"));
        code.line("leaf += 2;");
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
    fn new<N: Score>(code: &mut Code, sum: &Sum<N>) -> Self {
        let width = usize::from(sum.width);
        let words: Vec<_> = sum.values.iter().map(|value| value.word()).collect();
        let filled = words.iter().filter(|&&word| word != 0).count() as f64 / words.len() as f64;
        // A turn of the sparse loop costs three integer additions, and little beside a float's.
        let is_dense = filled >= if N::FLOAT { 0.8 } else { 0.3 };
        match width {
            1 => Self::Single,
            _ if is_dense && width * sum.trees.len() <= UNROLLED_ADDITIONS => {
                Self::Whole(code.table("rows", &words))
            }
            _ => Self::Sparse(SparseRows::new(code, sum)),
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
    fn new<N: Score>(code: &mut Code, sum: &Sum<N>) -> Self {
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
        Self { table: code.table("rows", &words), starts }
    }
}
