//! Moves an attached point off collision vertices, which have no mass.

use crate::BodyPoint;
use crate::contents::Contents;
use crate::solid::barycentric;
use crate::vertex::corners;

impl Contents {
    /// Expresses `point` by vertices that have mass.
    pub fn carried(&self, point: BodyPoint) -> BodyPoint {
        let followed =
            point.weights().filter_map(|(v, w)| Some((self.solid.collision.point(v)?, w)));
        let Some((nearest, _)) = followed.max_by(|a, b| a.1.total_cmp(&b.1)) else { return point };
        if point.as_vertex().is_some() {
            return nearest;
        }
        if let Some(merged) = self.merged(point) {
            return merged;
        }
        // A face can have twelve tetrahedron corners, and a joint holds four.
        let place = point.blend(|vertex| self.vertices[vertex as usize].point());
        let weights = barycentric(corners(&self.vertices, nearest.vertices), place);
        let is_near = weights.iter().all(|weight| weight.abs() < 8.0);
        if is_near { BodyPoint { weights, ..nearest } } else { nearest }
    }

    /// The point as a blend of tetrahedron corners, if it needs at most four.
    fn merged(&self, point: BodyPoint) -> Option<BodyPoint> {
        let mut parts = Vec::<(u32, f32)>::new();
        for (vertex, share) in point.weights() {
            for (corner, weight) in
                self.solid.collision.point(vertex).unwrap_or(vertex.into()).weights()
            {
                match parts.iter_mut().find(|part| part.0 == corner) {
                    Some(part) => part.1 += share * weight,
                    None => parts.push((corner, share * weight)),
                }
            }
        }
        let all = [0, 1, 2, 3].map(|index| parts.get(index).copied().unwrap_or((parts[0].0, 0.0)));
        let merged =
            BodyPoint { vertices: all.map(|part| part.0), weights: all.map(|part| part.1) };
        (parts.len() <= 4).then_some(merged)
    }
}
