//! When a vote is decided, and the code that counts it.

use crate::codegen::Code;

/// Up to this many classes, the search for the most votes is unrolled.
const UNROLLED_CLASSES: usize = 64;

/// The most votes win, of equals the first class, but only with `quorum` votes.
#[derive(Clone, Copy)]
pub struct Majority {
    pub classes: usize,
    pub trees: usize,
    pub quorum: usize,
}

impl Majority {
    /// The votes that settle it for a class. The first class wins ties, so half are enough for it.
    pub fn needed(self, class: usize) -> usize {
        let majority = if class == 0 { self.trees.div_ceil(2) } else { self.trees / 2 + 1 };
        majority.max(self.quorum)
    }

    /// The answer if the first `votes` have settled it: a class, or -1 for none.
    pub fn settled(self, votes: &[u32]) -> Option<i32> {
        let count = |class: u32| votes.iter().filter(|&&vote| vote == class).count();
        let left = self.trees - votes.len();
        let best = votes.iter().copied().min_by_key(|&class| (usize::MAX - count(class), class))?;
        let safe = |rival: u32| count(best) >= count(rival) + left + usize::from(rival < best);
        let mut rivals = votes.iter().copied().chain([0, 1]).filter(|&rival| rival != best);
        if count(best) + left < self.quorum {
            Some(-1)
        } else {
            (count(best) >= self.quorum && rivals.all(safe)).then_some(best as i32)
        }
    }
}

/// Where votes are counted. Each counter starts so that reaching `goal` wins.
#[derive(Clone, Copy)]
pub struct Counters {
    majority: Majority,
    /// The bits of each counter, if all share the register `votes`. The top one is then the goal.
    packed: Option<usize>,
    goal: usize,
}

impl Counters {
    pub fn new(majority: Majority) -> Self {
        let needed = majority.needed(1);
        let fits = |&bits: &usize| needed <= 1 << (bits - 1) && bits * majority.classes <= 32;
        let packed = [4, 8, 16].into_iter().find(fits);
        Self { majority, packed, goal: packed.map_or(needed, |bits| 1 << (bits - 1)) }
    }

    fn start(self, class: usize) -> usize {
        self.goal - self.majority.needed(class)
    }

    /// A word with `value` in each packed counter.
    fn each(self, bits: usize, value: impl Fn(usize) -> usize) -> i32 {
        (0..self.majority.classes).map(|class| value(class) << (bits * class)).sum::<usize>() as i32
    }

    /// What `leaf` holds for a class: the amount to add where that is a small number, otherwise
    /// the shift that gives the amount, or the counter's index.
    pub fn word(self, class: u32) -> i32 {
        match self.packed {
            Some(4) if self.majority.classes <= 2 => 1 << (4 * class),
            Some(bits) => (bits as u32 * class) as i32,
            None => class as i32,
        }
    }

    pub fn declare(self, code: &mut Code) {
        if let Some(bits) = self.packed {
            let start = code.integer(self.each(bits, |class| self.start(class)));
            return code.declare("votes", false, start);
        }
        // Whole words are cleared faster than counters.
        let bits = if self.goal <= u8::MAX.into() { 8 } else { 16 };
        let words = (self.majority.classes * bits).div_ceil(32);
        let count = words * 32 / bits;
        code.either(
            format!(
                "union {{ uint{bits}_t of[{count}]; volatile uint32_t words[{words}]; }} votes;"
            ),
            format!("#[repr(align(4))] struct Votes {{ of: [u{bits}; {count}] }}"),
        );
        code.either("", format!("let mut votes = Votes {{ of: [0; {count}] }};"));
        // LLVM would otherwise split the array into variables, and clear each on its own.
        code.either("", "::core::hint::black_box(&mut votes);");
        if self.majority.classes <= UNROLLED_CLASSES {
            (0..words).for_each(|word| code.either(format!("votes.words[{word}] = 0;"), ""));
        } else {
            code.either(format!("for (v = 0; v < {words}; v++) votes.words[v] = 0;"), "");
        }
        code.line(format_args!("votes.of[0] = {};", self.start(0)));
    }

    /// Statements that count `votes`, the first of the forest.
    pub fn preset(self, code: &Code, votes: &[u32]) -> String {
        let count = |class: usize| {
            self.start(class) + votes.iter().filter(|&&vote| vote as usize == class).count()
        };
        if let Some(bits) = self.packed {
            return format!("votes = {}; ", code.integer(self.each(bits, count)));
        }
        let classes: std::collections::BTreeSet<_> = votes.iter().map(|&c| c as usize).collect();
        classes.into_iter().map(|class| format!("votes.of[{class}] = {}; ", count(class))).collect()
    }

    /// Counts the vote in `leaf`, which is the vote of `tree`, and returns if it wins.
    pub fn count(self, code: &mut Code, tree: usize) {
        let can_win = tree + 1 >= self.majority.needed(0);
        let Some(bits) = self.packed else {
            let test =
                code.pick(format!("(PLACE == {})", self.goal), format!("PLACE == {}", self.goal));
            let exit =
                if can_win { format!(" if {test} {{ return leaf; }}") } else { String::new() };
            return code.with_element("votes.of", "leaf", &format!("PLACE += 1;{exit}"));
        };
        let (amount, class) = match self.word(0) {
            1 => ("leaf", "leaf >> 4".to_owned()),
            _ => {
                (code.pick("(int32_t)1 << leaf", "1 << leaf"), format!("leaf >> {}", bits.ilog2()))
            }
        };
        code.line(format!("votes = {};", code.add::<i32>("votes", amount)));
        if can_win {
            let goals = code.integer(self.each(bits, |_| self.goal));
            let won = format!("(votes & {goals}) != 0");
            code.when(won, |code| code.line(format_args!("return {class};")));
        }
    }

    /// Returns the class with the most votes, after all trees have voted and none has won.
    pub fn recount(self, code: &mut Code) {
        let votes = |code: &Code, class: &str| match self.packed {
            Some(bits) => format!("((votes >> ({bits} * {class})) & {})", self.goal - 1),
            None => code
                .pick(format!("votes.of[{class}]"), format!("(votes.of[{class} as usize] as i32)")),
        };
        let consider = |code: &mut Code, class: &str| {
            let votes = votes(code, class);
            code.when(format!("{votes} > v"), |code| {
                code.line(format_args!("v = {votes}; leaf = {class};"));
            });
        };
        let head_start = self.start(0) - self.start(1);
        code.line(format!("leaf = 0; v = {} - {head_start};", votes(code, "0")));
        let classes = self.majority.classes;
        if classes <= UNROLLED_CLASSES {
            (1..classes).for_each(|class| consider(code, &class.to_string()));
        } else {
            let c = format!("for (int32_t i = 1; i < {classes}; i++)");
            let head = code.pick(c, format!("for i in 1..{classes}"));
            code.block(head, |code| consider(code, "i"));
        }
        if self.majority.quorum > 0 {
            let short = format!("v < {}", self.majority.quorum + self.start(1));
            code.when(short, |code| code.line("return -1;"));
        }
        code.line("return leaf;");
    }
}
