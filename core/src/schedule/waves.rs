//! Regroups a tile's colours for a given number of lanes or threads.

use super::{Bundle, Bundles, Family, TILE_VERTICES};

impl Family {
    /// Groups of at most `size` bundles that share no vertex. Solving them in order gives the same
    /// result as solving the colours in order.
    ///
    /// Each bundle goes in the first wave with room that is after those of its vertices' earlier
    /// bundles. So one colour fills the places that the one before left.
    pub fn waves(&self, size: usize) -> Vec<Vec<Bundle<'_>>> {
        let mut waves: Vec<Vec<Bundle>> = Vec::new();
        // For each full wave, a later one to try.
        let mut onwards = Vec::new();
        let mut earliest = [0; TILE_VERTICES];
        for bundle in self.colours.iter().flat_map(Bundles::iter) {
            let vertices = bundle.0.iter().map(|&vertex| usize::from(vertex));
            let mut passed = vertices.clone().fold(0, |place, vertex| earliest[vertex].max(place));
            let mut place = passed;
            while waves.get(place).is_some_and(|wave| wave.len() == size) {
                place = onwards[place];
            }
            while passed < place {
                passed = std::mem::replace(&mut onwards[passed], place);
            }
            if place == waves.len() {
                waves.push(Vec::with_capacity(size));
                onwards.push(waves.len());
            }
            waves[place].push(bundle);
            vertices.for_each(|vertex| earliest[vertex] = place + 1);
        }
        waves
    }
}
