//! The problems that planning reports.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A live object in the dump has no `resourceVersion` or no `uid`.
    ///
    /// `apply.sh` and `undo.sh` need both to notice that someone has changed or recreated the object, so no folder is
    /// written. Give `--live` kubectl's output as it is, with no filter such as `kubectl neat`.
    DUMP_STRIPPED = "dump-stripped";
}
