//! Properties of predictions.
