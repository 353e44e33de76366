//! The problems of charts.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// `helm template` fails on a chart, or the chart cannot be read.
    ///
    /// The message is usually Helm's own. A chart may need values, which --values and --set give, or its dependencies,
    /// which `helm dependency build` fetches.
    CHART_FAILS = "chart-fails";
}
