//! Trees and their ensembles.

mod naive;
