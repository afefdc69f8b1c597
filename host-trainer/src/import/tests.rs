//! Graphs that no converter writes. Expected answers are onnxruntime 1.32's for the same graphs.

use arbusto_model::Prediction;

use super::onnx::*;
use super::*;
use crate::{Evaluator, Silent};

fn ints(name: &str, values: impl IntoIterator<Item = i64>) -> Attribute {
    Attribute { name: name.into(), ints: values.into_iter().collect(), ..Attribute::default() }
}

fn floats(name: &str, values: &[f32]) -> Attribute {
    Attribute { name: name.into(), floats: values.into(), ..Attribute::default() }
}

fn text(name: &str, value: &'static str) -> Attribute {
    Attribute { name: name.into(), string: value.into(), ..Attribute::default() }
}

fn node(operator: &str, inputs: &[&str], outputs: &[&str], attributes: Vec<Attribute>) -> Node {
    let [inputs, outputs] = [inputs, outputs].map(|it| it.iter().map(|&it| it.into()).collect());
    Node { operator: operator.into(), inputs, outputs, attributes, domain: String::new() }
}

/// One tree: `branches` that compare column 0 with 0 and lead to these ids, then the `leaves`.
fn tree(prefix: &str, mode: &'static str, branches: &[[i64; 2]], leaves: &[f32]) -> Vec<Attribute> {
    let (first, count) = (branches.len(), branches.len() + leaves.len());
    let side = |side: usize| (0..count).map(move |at| branches.get(at).map_or(0, |it| it[side]));
    let modes = (0..count).map(|at| if at < first { mode } else { "LEAF" }.into());
    vec![
        ints("nodes_treeids", vec![0; count]),
        ints("nodes_nodeids", 0..count as i64),
        ints("nodes_featureids", vec![0; count]),
        Attribute { strings: modes.collect(), ..ints("nodes_modes", []) },
        floats("nodes_values", &vec![0.0; count]),
        ints("nodes_truenodeids", side(0)),
        ints("nodes_falsenodeids", side(1)),
        ints(&format!("{prefix}_treeids"), vec![0; leaves.len()]),
        ints(&format!("{prefix}_nodeids"), first as i64..count as i64),
        ints(&format!("{prefix}_ids"), vec![0; leaves.len()]),
        floats(&format!("{prefix}_weights"), leaves),
    ]
}

/// A regression tree, in which `changes` replace the attributes of the same names.
fn regressor(mode: &'static str, branches: &[[i64; 2]], changes: Vec<Attribute>) -> Node {
    let attributes = [changes, tree("target", mode, branches, &[1.0, 0.0])].concat();
    node("TreeEnsembleRegressor", &["X"], &["y"], attributes)
}

fn classifier(leaves: &[f32], changes: Vec<Attribute>) -> Node {
    let labels = vec![ints("classlabels_int64s", [3, 7])];
    let attributes = [changes, labels, tree("class", "BRANCH_LEQ", &[[1, 2]], leaves)].concat();
    node("TreeEnsembleClassifier", &["X"], &["label", "y"], attributes)
}

fn load(columns: i64, nodes: Vec<Node>) -> Result<ModelFile> {
    let shape = Shape { dimensions: vec![Dimension { size: 0 }, Dimension { size: columns }] };
    let tensor = Some(TensorType { element: element::FLOAT, shape: Some(shape) });
    let inputs = vec![ValueInfo { name: "X".into(), kind: Some(Type { tensor }) }];
    let output = |name: &String| ValueInfo { name: name.clone(), kind: None };
    let outputs = nodes.last().unwrap().outputs.iter().map(output).collect();
    let model = Model {
        graph: Some(Graph { nodes, constants: vec![], inputs, outputs }),
        ..Model::default()
    };
    import_bytes(model.encode_to_vec(), &ImportOptions::default(), &Silent)
}

fn predict<const N: usize>(node: Node, values: [f32; N]) -> [Prediction; N] {
    let file = load(1, vec![node]).unwrap();
    let mut evaluator = Evaluator::new(file.model());
    values.map(|value| evaluator.load([value]).unwrap().predict().unwrap())
}

#[track_caller]
fn assert_refused(columns: i64, nodes: Vec<Node>, cause: &str) {
    let message = load(columns, nodes).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn each_comparison_and_missing_direction_is_kept() {
    let tiny = f32::from_bits(1);
    for (mode, tracks_true, expected) in [
        ("BRANCH_LEQ", 0, [1, 1, 1, 0, 0]),
        ("BRANCH_LEQ", 1, [1, 1, 1, 0, 1]),
        ("BRANCH_LT", 0, [1, 0, 0, 0, 0]),
        ("BRANCH_LT", 1, [1, 0, 0, 0, 1]),
        ("BRANCH_GTE", 0, [0, 1, 1, 1, 0]),
        ("BRANCH_GTE", 1, [0, 1, 1, 1, 1]),
        ("BRANCH_GT", 0, [0, 0, 0, 1, 0]),
        ("BRANCH_GT", 1, [0, 0, 0, 1, 1]),
    ] {
        let direction = ints("nodes_missing_value_tracks_true", [tracks_true, 0, 0]);
        let node = regressor(mode, &[[1, 2]], vec![direction]);
        let found = predict(node, [-tiny, -0.0, 0.0, tiny, f32::NAN]);
        assert_eq!(found, expected.map(|it| Prediction::Value(it as f32)), "{mode} {tracks_true}");
    }
}

#[test]
fn a_missing_value_equals_no_category() {
    for (mode, expected) in [("BRANCH_EQ", [0., 1., 0., 0.]), ("BRANCH_NEQ", [1., 0., 1., 1.])] {
        let found = predict(regressor(mode, &[[1, 2]], vec![]), [-1.0, 0.0, 1.0, f32::NAN]);
        assert_eq!(found, expected.map(Prediction::Value));
    }
}

#[test]
fn two_classes_are_cut_where_onnxruntime_cuts_them() {
    for (leaves, transform, expected) in [
        ([0.2, 0.7], "NONE", [0, 1]),
        ([0.0, 0.5], "NONE", [0, 0]),
        ([-0.2, 0.3], "NONE", [0, 1]),
        ([-0.2, 0.3], "LOGISTIC", [0, 1]),
        ([0.2, 0.7], "LOGISTIC", [0, 1]),
    ] {
        let node = classifier(&leaves, vec![text("post_transform", transform)]);
        assert_eq!(predict(node, [-1.0, 1.0]), expected.map(Prediction::Class), "{leaves:?}");
    }
}

#[test]
fn two_classes_have_a_score_each_only_if_those_are_opposite_as_catboosts_are() {
    let node = |weights: &[f32]| {
        let lists = vec![
            text("post_transform", "LOGISTIC"),
            ints("class_treeids", [0; 4]),
            ints("class_nodeids", [1, 1, 2, 2]),
            ints("class_ids", [0, 1, 0, 1]),
            floats("class_weights", weights),
        ];
        classifier(&[0.0; 2], lists)
    };
    assert_eq!(predict(node(&[0.2, -0.2, -0.3, 0.3]), [-1.0, 1.0]), [0, 1].map(Prediction::Class));
    let refusal = load(1, vec![node(&[0.2, 0.1, -0.3, 0.3])]).unwrap_err().to_string();
    assert!(refusal.contains("binary objective"), "{refusal}");
}

#[test]
fn a_soft_vote_is_not_made_a_hard_one() {
    let zeros = |name| ints(name, [0; 3]);
    let leaves = vec![
        ints("nodes_treeids", 0..3),
        zeros("nodes_nodeids"),
        Attribute { strings: vec!["LEAF".into(); 3], ..ints("nodes_modes", []) },
        ints("class_treeids", 0..3),
        zeros("class_nodeids"),
        zeros("class_ids"),
        floats("class_weights", &[0.6 / 3.0, 0.6 / 3.0, 0.0]),
    ];
    assert_eq!(predict(classifier(&[0.0; 2], leaves), [0.0]), [Prediction::Class(0)]);
}

#[test]
fn small_leaves_beside_huge_ones_keep_their_digits() {
    let node = regressor("BRANCH_LEQ", &[[1, 2]], vec![floats("target_weights", &[1e-7, 3e9])]);
    assert_eq!(predict(node, [-1.0, 1.0]), [1e-7, 3e9].map(Prediction::Value));
}

#[test]
fn broken_trees_are_refused_by_their_fault() {
    let refused = |branches: &[[i64; 2]], changes, cause| {
        assert_refused(1, vec![regressor("BRANCH_LEQ", branches, changes)], cause);
    };
    refused(&[[1, 2], [0, 3]], vec![], "cycle");
    refused(&[[0, 0]], vec![], "cycle");
    refused(&[[1, i64::MAX]], vec![], "has no node");
    let doubling: Vec<_> = (1..=200).map(|next| [next, next]).collect();
    refused(&doubling, vec![], "grows too large");
    for (change, cause) in [
        (ints("nodes_nodeids", [0, 1, 1]), "same id"),
        (ints("nodes_treeids", [0, 1, 0]), "not listed together"),
        (ints("nodes_featureids", [-1, 0, 0]), "feature -1"),
        (ints("nodes_featureids", [0]), "differ in length"),
        (ints("target_ids", [0, 1 << 40]), "adds to score"),
        (floats("target_weights", &[f32::NAN, 0.0]), "not finite"),
        (floats("base_values", &[1.0, 2.0]), "2 base values"),
        (text("aggregate_function", "MAX"), "aggregate MAX"),
        (text("post_transform", "PROBIT"), "PROBIT"),
        (Attribute { int: 1 << 60, ..ints("n_targets", []) }, "one model for each"),
    ] {
        refused(&[[1, 2]], vec![change], cause);
    }
}

#[test]
fn a_graph_cannot_make_the_importer_allocate_without_bound() {
    let model = regressor("BRANCH_LEQ", &[[1, 2]], vec![]);
    assert_refused(1 << 40, vec![model.clone()], "more than 16384 columns");
    let axis = Attribute { int: 1, ..ints("axis", []) };
    let mut nodes = vec![node("Concat", &["X", "X"], &["X"], vec![axis]); 64];
    nodes.push(model);
    assert_refused(1, nodes, "grows too large");
    assert_refused(1, vec![node("Identity", &["y"], &["y"], vec![])], "before any node");
}

#[test]
fn a_tree_deeper_than_any_stack_is_imported() {
    let depth = 100_000;
    let chain: Vec<_> = (1..=depth).map(|next| [next, depth + 1]).collect();
    let found = predict(regressor("BRANCH_LEQ", &chain, vec![]), [-1.0, 1.0]);
    assert_eq!(found, [1.0, 0.0].map(Prediction::Value));
}
