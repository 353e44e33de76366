//! Reading input, as every command does.

mod dialect;
#[cfg(target_os = "linux")]
mod faults;
mod hostile_text;
mod large;
mod limits;
#[cfg(target_os = "linux")]
mod memory;
mod saved;

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
