//! Finds objects by any name that they have had.

use foldhash::HashMap;

use super::state::Resource;

/// The positions of the objects that have had each name. It holds for as long as none is moved or renamed.
#[derive(Default)]
pub struct Names {
    positions: HashMap<String, Vec<usize>>,
    filed_count: usize,
}

impl Names {
    /// In order. Objects may have been added to the end of `resources` since the last call.
    pub fn positions_of(&mut self, name: &str, resources: &[Resource]) -> &[usize] {
        for (position, resource) in resources.iter().enumerate().skip(self.filed_count) {
            for id in resource.all_ids() {
                let positions = self.positions.entry(id.name.to_owned()).or_default();
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            }
        }
        self.filed_count = resources.len();
        self.positions.get(name).map_or(&[], Vec::as_slice)
    }
}
