//! What every command is run with.

use super::disk::Disk;
use super::repository::Repository;
use crate::diagnostic::Policy;
use crate::pipeline::Request;

pub struct Invocation {
    pub disk: Disk,
    pub policy: Policy,
    pub repository: Repository,
}

impl Invocation {
    /// A request that holds only what the global flags say.
    pub fn request(&self) -> Request {
        Request {
            policy: self.policy.clone(),
            ..Request::default()
        }
    }
}
