//! The stated limits on input. `docs/input.md` lists them for users.

const MIB: usize = 1 << 20;

/// Bytes in one file or stream.
pub const INPUT_BYTES: usize = 512 * MIB;
/// Maps and lists inside one another.
pub const NESTING: usize = 200;
/// Memory that anchors and aliases may copy in one file.
pub const ALIAS_BYTES: usize = 128 * MIB;
/// The keys and values that any document may hold, and what each further one needs; see [`most_values`].
pub const FREE_VALUES: usize = 1_000_000;
pub const BYTES_PER_FURTHER_VALUE: usize = 5;
/// What the defaults of a CRD may add to one resource, as JSON. The server takes no larger object.
pub const DEFAULTED_BYTES: usize = 3 * MIB;
/// A Helm release after decompression.
pub const RELEASE_BYTES: usize = 64 * MIB;
/// Kustomizations that include one another.
#[cfg(feature = "cli")]
pub const KUSTOMIZATION_DEPTH: usize = 100;
/// How often one build may include a folder, counting each time.
#[cfg(feature = "cli")]
pub const INCLUDED_FOLDERS: usize = 10_000;
/// The text that one build reads, counting a base each time that it is included.
#[cfg(feature = "cli")]
pub const BUILD_BYTES: usize = 128 * MIB;
/// One object, as replacements, vars and JSON patches make it grow.
#[cfg(feature = "cli")]
pub const BUILT_OBJECT_BYTES: usize = 16 * MIB;

/// Flux and Argo CD objects that lead to one another.
#[cfg(feature = "cli")]
pub const FOLLOW_DEPTH: usize = 32;
/// The units that are followed from one start, and the rows of one generator.
#[cfg(feature = "cli")]
pub const FOLLOWED_UNITS: usize = 20_000;

/// Brackets and operators inside one another in a CEL expression, as on the server; and lists and maps that one builds.
pub const CEL_NESTING: usize = 250;
/// The nesting of a CEL expression together with that of the variables that it reads.
pub const CEL_DEPTH: usize = 400;
/// The values that the CEL expressions of one object, or of one policy, may look at or build.
pub const CEL_STEPS: usize = 20_000_000;

/// A limit as messages state it.
pub fn in_mib(bytes: usize) -> String {
    format!("{} MiB", bytes / MIB)
}

/// The keys and values in a document of this many bytes. Each takes about 100 bytes of memory, however short it is.
/// No object that fits in a request to the server has more.
pub fn most_values(bytes: usize) -> usize {
    FREE_VALUES + bytes / BYTES_PER_FURTHER_VALUE
}
