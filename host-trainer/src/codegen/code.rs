//! Writes the functions of a speed export in C or Rust, and hides where the two differ.

use std::collections::HashMap;
use std::fmt::{Display, Write};

use arbusto_model::InputType;

use super::language::Language;

/// The bits of -∞, beyond which the words of negative floats are NaN.
pub const MINUS_INFINITY: i32 = f32::NEG_INFINITY.to_bits() as i32;

/// The columns that a Cortex-M0 reaches from one pointer in one instruction. Later ones are read
/// through a second pointer, `far_x`.
const NEAR_COLUMNS: usize = 32;

/// A type of score.
pub trait Score: Copy + Into<f64> {
    const FLOAT: bool;

    /// The integer itself, or the float's bits.
    fn word(self) -> i32;
}

impl Score for i32 {
    const FLOAT: bool = false;

    fn word(self) -> i32 {
        self
    }
}

impl Score for f32 {
    const FLOAT: bool = true;

    fn word(self) -> i32 {
        self.to_bits() as i32
    }
}

/// Finished functions and tables, each after those that it uses.
#[derive(Default)]
pub struct Written {
    pub text: String,
    /// The size of each table.
    pub table_bytes: Vec<usize>,
}

/// Source code that is being written. Every function has the row `x`, a word `v` for the column
/// that was read last, and a word `leaf`.
pub struct Code {
    language: Language,
    finished: Written,
    /// The functions that are open; the last is being written.
    open: Vec<Function>,
    names: usize,
    /// Whether thresholds are read from a table. LLVM would build each in two instructions.
    pooled: bool,
}

#[derive(Default)]
struct Function {
    body: String,
    depth: usize,
    /// The place of each threshold in the function's table.
    pool: HashMap<i32, usize>,
}

impl Code {
    pub fn new(language: Language, input: InputType) -> Self {
        let pooled = language == Language::Rust && input == InputType::F32;
        Self { language, finished: Written::default(), open: Vec::new(), names: 0, pooled }
    }

    pub fn finish(self) -> Written {
        self.finished
    }

    /// The one of two spellings that suits the language.
    pub fn pick<T>(&self, c: T, rust: T) -> T {
        self.language.pick(c, rust)
    }

    pub fn line(&mut self, line: impl Display) {
        if let Some(Function { body, depth, .. }) = self.open.last_mut() {
            let _ = writeln!(body, "{:1$}{line}", "", 2 * *depth);
        }
    }

    /// Writes the one of two lines that suits the language, unless it is empty.
    pub fn either(&mut self, c: impl Display, rust: impl Display) {
        let line = self.pick(&c as &dyn Display, &rust).to_string();
        if !line.is_empty() {
            self.line(line);
        }
    }

    pub fn depth(&self) -> usize {
        self.open.last().map_or(0, |function| function.depth)
    }

    /// Writes `head`, and what `body` writes in braces.
    pub fn block(&mut self, head: impl Display, body: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{").trim_start());
        self.open.last_mut().into_iter().for_each(|function| function.depth += 1);
        body(self);
        self.open.last_mut().into_iter().for_each(|function| function.depth -= 1);
        self.line("}");
    }

    pub fn when(&mut self, condition: impl Display, body: impl FnOnce(&mut Self)) {
        self.block(self.pick(format!("if ({condition})"), format!("if {condition}")), body);
    }

    /// A name that nothing else has.
    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }

    /// Writes a block that [`Code::leave`] jumps to the end of. C warns if nothing does.
    pub fn labelled(&mut self, label: &str, body: impl FnOnce(&mut Self)) {
        self.block(self.pick(String::new(), format!("'{label}:")), body);
        self.either(format_args!("{label}:;"), "");
    }

    pub fn leave(&self, label: &str) -> String {
        self.pick(format!("goto {label};"), format!("break '{label};"))
    }

    fn function(&mut self, head: String, body: impl FnOnce(&mut Self)) {
        self.open.push(Function { depth: 1, ..Function::default() });
        body(self);
        let Function { body, pool, .. } = self.open.pop().unwrap_or_default();
        let c = "int32_t v = 0, leaf = 0;\n  (void)x; (void)v; (void)leaf;";
        let mut start = self.pick(c, "let (mut v, mut leaf) = (0i32, 0i32);").to_owned();
        if body.contains("far_x") {
            let c = format!("\n  const $_feature_t *far_x = x + {NEAR_COLUMNS};\n  $_hold(far_x);");
            let near = "_, ".repeat(NEAR_COLUMNS);
            let rust = format!(
                "\n  let [{near}far_x @ ..] = x;\n  let far_x = ::core::hint::black_box(far_x);"
            );
            start += &self.pick(c, rust);
        }
        if self.pooled && (body.contains("edge") || !pool.is_empty()) {
            let mut words = vec![MINUS_INFINITY; pool.len() + 1];
            pool.into_iter().for_each(|(word, place)| words[place + 1] = word);
            let name = self.name("pool");
            let table = self.table(&name, &words);
            start += &format!(
                "\n  let [edge, pool @ ..] = ::core::hint::black_box(&{table});\
                 \n  let edge = pooled(edge, {MINUS_INFINITY});"
            );
        }
        let _ = writeln!(self.finished.text, "{head} {{\n  {start}\n{body}}}\n");
    }

    /// Writes a function from a row to a word, and gives the expression that calls it.
    pub fn word_function(&mut self, name: &str, body: impl FnOnce(&mut Self)) -> String {
        let c = format!("ARBUSTO_$$_APART int32_t $_{name}(const $_feature_t *x)");
        // A function that is written from within another was cut out of it on purpose.
        let inline = if self.open.is_empty() { "inline" } else { "inline(never)" };
        let rust = format!("#[{inline}]\nfn {name}(x: &[Feature; COLUMNS]) -> i32");
        self.function(self.pick(c, rust), body);
        format!("{}{name}(x)", self.pick("$_", ""))
    }

    /// Writes `score`, whose body assigns every element of `scores`.
    pub fn score_function(&mut self, body: impl FnOnce(&mut Self)) {
        let c = "ARBUSTO_$$_APART void $_score(const $_feature_t *x, $_score_t *scores)";
        let rust = "#[inline]\nfn score(x: &[Feature; COLUMNS], scores: &mut [Score; SCORES])";
        self.function(self.pick(c, rust).to_owned(), body);
    }

    /// Writes a constant table of words, and gives its name.
    pub fn table(&mut self, stem: &str, words: &[i32]) -> String {
        let name = self.pick(format!("$_{stem}"), stem.to_uppercase());
        let line = |words: &[i32]| words.iter().map(|&w| self.integer(w) + ",").collect::<String>();
        let lines = words.chunks(8).map(line).collect::<Vec<_>>().join("\n  ");
        let c = format!("static const int32_t {name}[] ARBUSTO_$$_FLASH = {{\n  {lines}\n}};\n\n");
        let rust = format!("static {name}: [i32; {}] = [\n  {lines}\n];\n\n", words.len());
        self.finished.text += &self.pick(c, rust);
        self.finished.table_bytes.push(size_of_val(words));
        name
    }

    /// Declares a variable: a float, or else a word.
    pub fn declare(&mut self, name: impl Display, float: bool, value: impl Display) {
        let (c, rust) = if float { ("float", "f32") } else { ("int32_t", "i32") };
        self.either(format!("{c} {name} = {value};"), format!("let mut {name}: {rust} = {value};"));
    }

    /// The word in a column.
    pub fn read(&self, column: usize) -> String {
        let (row, at) = column.checked_sub(NEAR_COLUMNS).map_or(("x", column), |at| ("far_x", at));
        self.pick(format!("$_read({row}, {at})"), format!("kernel::read(&{row}[{at}])"))
    }

    pub fn integer(&self, value: i32) -> String {
        // In C a minus sign is no part of the number.
        if value == i32::MIN { "(-2147483647 - 1)".to_owned() } else { value.to_string() }
    }

    pub fn number<N: Score>(&self, value: N) -> String {
        let float = value.into() as f32;
        match N::FLOAT {
            // C compilers warn of a literal that is not a normal number.
            true if float.is_normal() => format!("{float:?}{}", self.pick("f", "f32")),
            _ => self.score::<N>(self.integer(value.word())),
        }
    }

    /// The score that a word stands for.
    pub fn score<N: Score>(&self, word: impl Display) -> String {
        let c = format!("$_float((uint32_t){word})");
        let rust = format!("f32::from_bits(i32::cast_unsigned({word}))");
        if N::FLOAT { self.pick(c, rust) } else { word.to_string() }
    }

    /// A sum that wraps around or is rounded as the evaluator's is.
    pub fn add<N: Score>(&self, a: impl Display, b: impl Display) -> String {
        match N::FLOAT {
            true => self.pick(format!("$_add({a}, {b})"), format!("{a} + {b}")),
            false => self.pick(format!("$_sum({a}, {b})"), format!("{a}.wrapping_add({b})")),
        }
    }

    pub fn multiply<N: Score>(&self, a: impl Display, b: impl Display) -> String {
        let plain = format!("{a} * {b}");
        if N::FLOAT { self.pick(format!("$_multiply({a}, {b})"), plain) } else { plain }
    }

    /// Runs `statement` with `PLACE` standing for the element of `array` at the word `index`,
    /// which is in range. Rust cannot always see that, and must link no panic.
    pub fn with_element(&mut self, array: &str, index: &str, statement: &str) {
        let c = statement.replace("PLACE", &format!("{array}[{index}]"));
        let rust = statement.replace("PLACE", "(*place)");
        self.either(
            c,
            format!("if let Some(place) = {array}.get_mut(({index}) as usize) {{ {rust} }}"),
        );
    }

    /// A word to compare with. Rust takes a float's bits from the function's pool.
    pub fn operand(&mut self, word: i32) -> String {
        let literal = self.integer(word);
        match self.open.last_mut() {
            Some(function) if self.pooled && word.unsigned_abs() > u16::MAX.into() => {
                if word == MINUS_INFINITY {
                    return "edge".to_owned();
                }
                let next = function.pool.len();
                format!("pooled(&pool[{}], {literal})", function.pool.entry(word).or_insert(next))
            }
            _ => literal,
        }
    }
}
