//! Regroups a tile's colours for a given number of lanes or threads.

use super::{Bundle, Bundles, TILE_VERTICES, TypeBatch};

impl TypeBatch {
    /// In solving order.
    pub fn bundles(&self) -> impl Iterator<Item = Bundle<'_>> + Clone {
        self.colours.iter().flat_map(Bundles::iter)
    }

    /// Groups of at most `size` bundles that share no vertex. Solving them in order gives the same
    /// result as solving the colours in order.
    pub fn waves(&self, size: usize) -> Vec<Vec<Bundle<'_>>> {
        let mut waves: Vec<Vec<Bundle>> = Vec::new();
        for (wave, bundle) in earliest_waves(self.bundles(), size).zip(self.bundles()) {
            if wave == waves.len() {
                waves.push(Vec::with_capacity(size));
            }
            waves[wave].push(bundle);
        }
        waves
    }
}

/// For each bundle, the first wave with room that is after those of its vertices' earlier bundles. So
/// one colour fills the places that the one before left.
pub fn earliest_waves<'a>(
    bundles: impl Iterator<Item = Bundle<'a>>,
    size: usize,
) -> impl Iterator<Item = usize> {
    // For each wave its bundles, and a later wave to try once it is full.
    let (mut counts, mut onwards) = (Vec::new(), Vec::new());
    let mut earliest = [0; TILE_VERTICES];
    bundles.map(move |(vertices, _)| {
        let vertices = vertices.iter().map(|&vertex| usize::from(vertex));
        let mut passed = vertices.clone().fold(0, |place, vertex| earliest[vertex].max(place));
        let mut place = passed;
        while counts.get(place) == Some(&size) {
            place = onwards[place];
        }
        while passed < place {
            passed = std::mem::replace(&mut onwards[passed], place);
        }
        if place == counts.len() {
            counts.push(0);
            onwards.push(counts.len());
        }
        counts[place] += 1;
        vertices.for_each(|vertex| earliest[vertex] = place + 1);
        place
    })
}
