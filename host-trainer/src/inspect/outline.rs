//! A tree as a list of readable branches.

use arbusto_model::InputType;
use arbusto_model::about::{ColumnInfo, Rule};
use arbusto_model::spec::{Link, Output, Spec, Test, Tree};

use crate::ModelFile;
use crate::predict::unknown_label;
use crate::stage::{self, Description, Leaf};
use crate::text::number;

/// A node of a tree.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Branch {
    /// The splits above it.
    pub depth: usize,
    /// The column that its parent tests; empty for the root.
    pub column: String,
    /// What that column must satisfy.
    pub condition: String,
    /// The threshold, if the condition is to be at most that.
    pub at_most: Option<f32>,
    /// Whether a missing value comes here too, though the condition does not say so.
    pub takes_missing: bool,
    /// Whether it ends here.
    pub is_leaf: bool,
    /// The training rows that came here, if that is known.
    pub rows: Option<u64>,
    /// The class that it favours, if there is one.
    pub class: Option<usize>,
    /// Its answer, or what it adds to the answer; empty if that is not known.
    pub answer: String,
    /// The share of each class that is present, highest first.
    pub shares: Vec<(usize, f32)>,
}

/// The nodes of tree number `tree`, each followed by its left and then its right subtree. `spec`
/// is the decoded `file`. A model without such a tree gives none.
pub fn outline(file: &ModelFile, spec: &Spec, tree: usize) -> Vec<Branch> {
    let (about, features) = (file.about(), file.features());
    let head = stage::decoded(spec);
    let (Description::Trees { start, leaf }, Some(stored)) =
        (head.describe(), spec.head.trees().get(tree))
    else {
        return Vec::new();
    };
    let labels = Labels::new(file, spec, start.len());
    let nodes = match &about.findings.rules[..] {
        [] => stored_nodes(stored, |number| labels.leaf(leaf(tree, number))),
        rules => rules.iter().map(|rule| labels.learned_node(rule)).collect(),
    };
    let units = crate::window::units(spec.window.as_ref());
    let mut open = vec![with_condition("all rows")];
    let place = |(split, node): (Option<(u16, Test)>, Branch)| {
        let place = open.pop().unwrap_or_default();
        if let Some((column, test)) = split {
            let (column, unit) = (&features[usize::from(column)], units.get(usize::from(column)));
            let [left, right] = conditions(column, test, spec, unit);
            let below =
                |side| Branch { depth: place.depth + 1, column: column.name.clone(), ..side };
            open.extend([right, left].map(below));
        }
        let Branch { rows, class, answer, shares, .. } = node;
        Branch { is_leaf: split.is_none(), rows, class, answer, shares, ..place }
    };
    nodes.into_iter().map(place).collect()
}

/// What the leaves of an [`outline`] are added to, if they are amounts and not answers.
#[cfg(feature = "cli")]
pub fn starting_scores(file: &ModelFile, spec: &Spec) -> Option<String> {
    let (about, head) = (file.about(), stage::decoded(spec));
    let Description::Trees { start, .. } = head.describe() else { return None };
    let labels = Labels::new(file, spec, start.len());
    (!start.is_empty() && about.findings.rules.is_empty()).then(|| labels.adding(0, start).answer)
}

/// What the values on the left and on the right of a test have in common.
/// `unit` is the factor and the constant that take a window's feature to the user's units.
fn conditions(
    column: &ColumnInfo,
    test: Test,
    spec: &Spec,
    unit: Option<&(f64, f64)>,
) -> [Branch; 2] {
    match test {
        Test::AtMost { threshold: f32::INFINITY, missing_left: false } => {
            ["is present", "is missing"].map(with_condition)
        }
        Test::AtMost { threshold, missing_left } => {
            let whole = spec.input != InputType::F32;
            let threshold = if whole { threshold.floor() } else { threshold };
            let threshold = unit.map_or(threshold, |(factor, constant)| {
                (f64::from(threshold) * factor + constant) as f32
            });
            let mut sides =
                ["<=", ">"].map(|sign| with_condition(format!("{sign} {}", number(threshold))));
            sides[0].at_most = Some(threshold);
            sides[usize::from(!missing_left)].takes_missing = !whole || !spec.missing.is_empty();
            sides
        }
        Test::Is(index) => {
            let category = column.categories.get(usize::from(index));
            let category = category.cloned().unwrap_or_else(|| index.to_string());
            [format!("is {category}"), format!("is not {category}")].map(with_condition)
        }
        Test::IsMissing => ["is missing", "is present"].map(with_condition),
    }
}

/// A split's column and test, and the part of its branch that does not depend on its place.
type Node = (Option<(u16, Test)>, Branch);

/// The nodes of a tree that has no rules in the section for people.
fn stored_nodes(tree: &Tree, leaf: impl Fn(usize) -> Branch) -> Vec<Node> {
    let (mut nodes, mut open) = (Vec::new(), vec![tree.root]);
    while let Some(link) = open.pop() {
        nodes.push(match link {
            Link::Leaf(number) => (None, leaf(number as usize)),
            Link::Split(at) => {
                let split = tree.splits[at as usize];
                open.extend([split.right, split.left]);
                (Some((split.column, split.test)), Branch::default())
            }
        });
    }
    nodes
}

/// Puts the answer of a node in the user's labels.
struct Labels<'a> {
    classes: &'a [String],
    output: Output,
    /// The number of scores, if the leaves are added to them.
    scores: usize,
    /// The share from which the second of two classes wins, unless that is a half.
    threshold: Option<f64>,
}

impl<'a> Labels<'a> {
    fn new(file: &'a ModelFile, spec: &Spec, scores: usize) -> Self {
        let (classes, threshold) = (&file.about().classes, file.threshold());
        Self { classes, output: spec.output, scores, threshold }
    }

    fn learned_node(&self, rule: &Rule) -> Node {
        let values = rule.values.iter().map(|&(class, value)| (usize::from(class), value));
        let branch = match self.output {
            Output::Value | Output::Anomaly { .. } => {
                with_answer(values.map(|(_, mean)| number(mean)).collect())
            }
            Output::Class { .. } => self.with_shares(values),
        };
        (rule.split, Branch { rows: Some(rule.rows), ..branch })
    }

    fn leaf(&self, leaf: Leaf) -> Branch {
        match leaf {
            Leaf::Class(class) => self.voting(class),
            Leaf::Shares(shares) => self.with_shares(shares.into_iter().enumerate()),
            Leaf::Amounts(first, amounts) => self.adding(first, amounts),
        }
    }

    fn adding(&self, first: usize, amounts: Vec<f32>) -> Branch {
        let phrase = |(score, amount): (usize, f32)| {
            let sign = if amount < 0.0 { "" } else { "+" };
            // Where two classes share one score, it is the second's.
            match self.classes.get(if self.scores == 1 { 1 } else { score }) {
                Some(class) => format!("{sign}{} for {class}", number(amount)),
                None => format!("{sign}{}", number(amount)),
            }
        };
        let phrases: Vec<_> =
            (first..).zip(amounts).filter(|&(_, amount)| amount != 0.0).map(phrase).collect();
        with_answer(if phrases.is_empty() { "+0".to_owned() } else { phrases.join(", ") })
    }

    fn voting(&self, class: usize) -> Branch {
        match self.classes.get(class) {
            Some(label) => Branch { class: Some(class), ..with_answer(label.clone()) },
            None => with_answer(unknown_label(self.classes)),
        }
    }

    fn with_shares(&self, shares: impl Iterator<Item = (usize, f32)>) -> Branch {
        let mut shares: Vec<_> = shares.filter(|&(_, share)| share > 0.0).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let second = shares.iter().find(|(class, _)| *class == 1).map_or(0.0, |it| it.1);
        let (class, share) = match self.threshold {
            Some(threshold) if f64::from(second) >= threshold => (1, second),
            Some(_) => (0, 1.0 - second),
            None => shares.first().copied().unwrap_or_default(),
        };
        let unsure =
            matches!(self.output, Output::Class { min_confidence, .. } if share < min_confidence);
        let branch = self.voting(if unsure { self.classes.len() } else { class });
        Branch { shares, ..branch }
    }
}

fn with_condition(condition: impl Into<String>) -> Branch {
    Branch { condition: condition.into(), ..Branch::default() }
}

fn with_answer(answer: String) -> Branch {
    Branch { answer, ..Branch::default() }
}
