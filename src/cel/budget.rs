//! What the expressions of one object, or of one policy, may use up together.

use std::cell::Cell;

use super::stop::Stop;
use crate::limits;

/// The server's limit for one run of one expression.
const EXPRESSION_COST: u64 = 1_000_000;
/// Its limit for all the rules of an object, and for all the validations of one binding.
const TOTAL_COST: u64 = 10_000_000;
/// Its limit for the match conditions of a policy or a webhook.
const MATCH_CONDITION_COST: u64 = 2_500_000;

/// It counts two things. *Cost* is the server's own measure, which prices a deep comparison almost as a shallow one.
/// *Work* follows the time that dryrig really takes, so that no expression can make it hang.
pub struct Budget {
    cost_left: Cell<u64>,
    work_left: Cell<usize>,
    depth: Cell<usize>,
}

impl Budget {
    pub fn for_validations() -> Self {
        Self::of(TOTAL_COST)
    }

    pub fn for_match_conditions() -> Self {
        Self::of(MATCH_CONDITION_COST)
    }

    fn of(cost: u64) -> Self {
        Self {
            cost_left: Cell::new(cost),
            work_left: Cell::new(limits::CEL_STEPS),
            depth: Cell::new(0),
        }
    }

    /// Adds to the cost of a running expression, which has `spent` this much so far.
    pub(super) fn charge(&self, spent: &mut u64, cost: u64) -> Result<(), Stop> {
        *spent = spent.saturating_add(cost);
        match self.cost_left.get().checked_sub(cost) {
            Some(left) if *spent <= EXPRESSION_COST => {
                self.cost_left.set(left);
                Ok(())
            }
            _ => Err(Stop::OverBudget),
        }
    }

    /// A step is about what it takes to look at one value, or at a few bytes of text.
    pub(super) fn work(&self, steps: usize) -> Result<(), Stop> {
        let left = self.work_left.get().checked_sub(steps);
        self.work_left.set(left.unwrap_or(0));
        left.map(drop).ok_or(Stop::TooLarge)
    }

    pub(super) fn work_on_bytes(&self, count: usize) -> Result<(), Stop> {
        self.work(count / 8)
    }

    /// Copies take memory as well as time.
    pub(super) fn work_on_copies(&self, count: usize) -> Result<(), Stop> {
        self.work(count.saturating_mul(4))
    }

    /// Goes one level down. A policy's variables read one another, so one expression's own depth is not all.
    pub(super) fn descend(&self) -> Result<(), Stop> {
        if self.depth.get() >= limits::CEL_DEPTH {
            return Err(Stop::TooLarge);
        }
        self.work(1)?;
        self.depth.set(self.depth.get() + 1);
        Ok(())
    }

    pub(super) fn ascend(&self) {
        self.depth.set(self.depth.get() - 1);
    }
}
