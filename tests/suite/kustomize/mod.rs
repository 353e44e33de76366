//! Kustomizations, built in process.

mod cases;
mod generated;
mod limits;
mod origins;
mod real;
