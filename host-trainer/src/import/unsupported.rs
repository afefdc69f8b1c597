//! Why a graph cannot be imported, in terms of the step that its user chose.

use super::onnx::{Graph, Node};
use super::value::{Form, Scorer, Value};

/// The advice where there is no better one.
pub const SUPPORTED: &str = "export one tree, forest, boosted or linear model, with nothing before it \
                         but scalers, a SimpleImputer and a choice of columns";

/// The operators that together give away a kind of model, with its name and what to train instead.
const MODELS: [(&[&str], &str, &str); 5] = [
    (&["ReduceLogSumExp", "ArgMax"], "naive Bayes", "train a LogisticRegression"),
    (
        &["TreeEnsembleRegressor", "LabelEncoder", "Pow"],
        "an isolation forest",
        "use `arbusto train --task anomaly` on the data",
    ),
    (&["TopK"], "a model of nearest neighbours", "train a forest"),
    (&["MatMul", "Relu"], "a neural network", "use `arbusto train --model network` on the data"),
    (&["MatMul", "Tanh"], "a neural network", "use `arbusto train --model network` on the data"),
];

/// What to say about a `node` of `graph` that no rule covers with these `inputs`.
pub fn unsupported(graph: &Graph, node: &Node, inputs: &[Value<'_>]) -> String {
    let has = |operator: &&str| graph.nodes.iter().any(|node| node.operator == *operator);
    if let Some((_, model, remedy)) = MODELS.iter().find(|(signs, ..)| signs.iter().all(has)) {
        return format!("{model} cannot be imported; {remedy} instead");
    }
    let operator = node.operator.as_str();
    // A projection is followed as a linear model, until the next step takes its scores for columns.
    let takes_columns = ["Scaler", "Div", "MatMul"].contains(&operator)
        || operator.ends_with("Classifier")
        || operator.ends_with("Regressor");
    if let Some(Value::Scores(scorer, Form::Raw)) = inputs.first()
        && matches!(**scorer, Scorer::Linear(_))
        && takes_columns
    {
        return "a step that mixes the columns before the model, such as PCA, cannot be imported; \
                train on the columns themselves"
            .to_owned();
    }
    let after_model =
        !inputs.iter().all(|it| matches!(it, Value::Features(_) | Value::Constant(_)));
    let remedy = match operator {
        "TreeEnsemble" => "export again with target_opset={'': 17, 'ai.onnx.ml': 3}",
        "SVMClassifier" | "SVMRegressor" => "for a linear kernel, train a LinearSVC or LinearSVR",
        "OneHotEncoder" | "LabelEncoder" => "encode categories as numbers before the pipeline",
        "ReduceProd" => "for PolynomialFeatures, use `arbusto train --degree` on the data instead",
        "Shape" if after_model => "in place of AdaBoost, train gradient boosting",
        "Clip" if after_model => "in place of the modified Huber loss, train with log_loss",
        "Div" if after_model => "in place of LightGBM's forest mode, train a RandomForest",
        "Exp" if after_model => "train with a squared-error objective, on logarithms if need be",
        _ => SUPPORTED,
    };
    let place = if after_model { " after a model" } else { "" };
    format!("the operator {operator} is not supported{place}; {remedy}")
}
