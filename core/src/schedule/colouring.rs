//! Greedy colouring of one tile's bundles.

use super::{Bundles, TILE_VERTICES};

/// The colours that are taken at one vertex.
#[derive(Clone, Copy, Default)]
struct Taken {
    /// One bit for each of the first 64.
    low: u64,
    /// Colours past those are handed out in rising order, which keeps the time linear at a vertex
    /// with thousands of constraints. This many of them are ruled out.
    high: u32,
}

/// Splits bundles into colours, within which none share a vertex.
pub(super) fn colour(bundles: &Bundles) -> Vec<Bundles> {
    let mut taken = [Taken::default(); TILE_VERTICES];
    let mut colours: Vec<Bundles> = Vec::new();
    for (vertices, constraints) in bundles.iter() {
        let colour = take_first_free(&mut taken, vertices.iter().map(|&vertex| vertex.into()));
        if colour == colours.len() {
            colours.push(Bundles::new(bundles.pattern));
        }
        colours[colour].vertices.extend(vertices);
        colours[colour].constraints.extend(constraints);
    }
    for colour in &mut colours {
        colour.vertices.shrink_to_fit();
        colour.constraints.shrink_to_fit();
    }
    colours
}

fn take_first_free(taken: &mut [Taken], vertices: impl Iterator<Item = usize> + Clone) -> usize {
    let low = vertices.clone().fold(0, |low, vertex| low | taken[vertex].low);
    let colour = low.trailing_ones();
    if colour < u64::BITS {
        vertices.for_each(|vertex| taken[vertex].low |= 1 << colour);
        return colour as usize;
    }
    let high = vertices.clone().fold(0, |high, vertex| high.max(taken[vertex].high));
    vertices.for_each(|vertex| taken[vertex].high = high + 1);
    (u64::BITS + high) as usize
}
