//! Cuts the vertices into the tiles of the first phase, as a k-d tree would.
//!
//! Going by position gives compact tiles with short seams, in whatever order the vertices came.

use std::cmp::Ordering;
use std::ops::Range;

use glam::Vec3;

use super::{BLOCK_VERTICES, TILE_VERTICES};
use crate::Vertex;

#[derive(Clone, Copy)]
struct Point {
    position: Vec3,
    vertex: u32,
}

/// Returns the vertex in each slot, and each tile's slots. Each run of vertices is cut by itself, and
/// its last block is filled up from the next.
pub(super) fn split_by_position(
    vertices: &[Vertex],
    run_of: impl Fn(u32) -> usize,
) -> (Vec<u32>, Vec<Range<u32>>) {
    let mut points: Vec<_> = (0..)
        .zip(vertices)
        .map(|(vertex, built)| Point { position: built.position().into(), vertex })
        .collect();
    let mut runs = Vec::new();
    points.sort_by_key(|point| run_of(point.vertex));
    let mut start = 0;
    while let Some(first) = points.get(start).map(|point| run_of(point.vertex)) {
        let count = points[start..].partition_point(|point| run_of(point.vertex) == first);
        split(&mut points[start..][..count], count.div_ceil(TILE_VERTICES), &mut runs);
        start = (start + count).next_multiple_of(BLOCK_VERTICES).min(points.len());
        runs.last_mut().into_iter().for_each(|last| last.end = start as u32);
    }
    (points.iter().map(|point| point.vertex).collect(), runs)
}

fn split(points: &mut [Point], tiles: usize, runs: &mut Vec<Range<u32>>) {
    if tiles == 1 {
        points.sort_unstable_by(|a, b| compare(a, b, 2));
        let start = runs.last().map_or(0, |run| run.end);
        runs.push(start..start + points.len() as u32);
        return;
    }
    let low_tiles = tiles / 2;
    let low_blocks = (points.len().div_ceil(BLOCK_VERTICES) * low_tiles).div_ceil(tiles);
    let cut = low_blocks * BLOCK_VERTICES;
    let axis = longest_axis(points);
    points.select_nth_unstable_by(cut, |a, b| compare(a, b, axis));
    let (low, high) = points.split_at_mut(cut);
    split(low, low_tiles, runs);
    split(high, tiles - low_tiles, runs);
}

fn longest_axis(points: &[Point]) -> usize {
    let positions = points.iter().map(|point| point.position);
    let min = positions.clone().fold(Vec3::INFINITY, Vec3::min);
    (positions.fold(Vec3::NEG_INFINITY, Vec3::max) - min).max_position()
}

/// A total order, so the cut does not depend on the selection algorithm. Ties go by the other
/// axes, which cuts a row of a grid in one place.
fn compare(a: &Point, b: &Point, axis: usize) -> Ordering {
    let along = |turn: usize| {
        let axis = (axis + turn) % 3;
        a.position[axis].total_cmp(&b.position[axis])
    };
    along(0).then_with(|| along(1)).then_with(|| along(2)).then(a.vertex.cmp(&b.vertex))
}
