//! Two spellings of one value, such as `1Gi` and `1073741824`.

use serde_json::Value;

use super::pairing::paired;
use crate::kube::duration;
use crate::kube::quantity::Quantity;
use crate::object::ValueExt;
use crate::schema::{Scalar, Shape};

/// Which kinds of value count as equal although they are spelt differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Respelling {
    Quantities,
    /// Controllers write a custom resource's amounts and durations back in Go's spelling.
    QuantitiesAndDurations,
}

/// Gives `new` the old spelling wherever both are one value.
pub fn keep_spelling(new: &mut Value, old: &Value, shape: &Shape, respelling: Respelling) {
    if new == old {
        return;
    }
    match (new, old) {
        (Value::Object(map), Value::Object(_)) => {
            for (key, child) in map {
                // Labels and annotations are text, whatever they look like.
                let inner = if key == "metadata" {
                    Respelling::Quantities
                } else {
                    respelling
                };
                keep_spelling(child, &old[key], shape.child(key), inner);
            }
        }
        (Value::Array(items), Value::Array(old_items)) => {
            let counterparts = paired(items, old_items, shape);
            for (item, counterpart) in items.iter_mut().zip(counterparts) {
                if let Some(position) = counterpart {
                    keep_spelling(item, &old_items[position], shape.item(), respelling);
                }
            }
        }
        (new, old) => {
            let is_quantity = matches!(shape, Shape::Scalar(Scalar::Quantity))
                || (respelling == Respelling::QuantitiesAndDurations
                    && matches!(shape, Shape::Scalar(Scalar::CustomQuantity)));
            let may_be_duration = respelling == Respelling::QuantitiesAndDurations;
            if (is_quantity && is_same_amount(new, old))
                || (may_be_duration && is_same_duration(new, old))
            {
                new.clone_from(old);
            }
        }
    }
}

fn is_same_amount(new: &Value, old: &Value) -> bool {
    match (Quantity::from_value(new), Quantity::from_value(old)) {
        (Ok(new), Ok(old)) => new.nanos() == old.nanos(),
        _ => false,
    }
}

/// Go's own spelling always ends in seconds or a fraction of one.
fn is_same_duration(new: &Value, old: &Value) -> bool {
    let length = duration::nanoseconds(old.text());
    old.text().ends_with('s') && length.is_some() && length == duration::nanoseconds(new.text())
}
