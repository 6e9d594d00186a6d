//! Builds each body's attachment table, and the graph of what is attached to what.

use std::collections::{BTreeMap, BTreeSet};

use crate::attachment::Anchor;
use crate::internal::PairFilter;
use crate::world::state::{Arena, AttachmentState, AttachmentTable, Body};
use crate::{AttachmentTarget, BodyPoint, SoftBodyId};

/// Which bodies are attached to each soft body and collider.
#[derive(Default)]
pub(crate) struct AttachedPairs {
    /// Whether this and the bodies' attachment tables must be rebuilt.
    pub is_stale: bool,
    /// For each pair: whether the target is a soft body, the target's index, and the attached body's.
    pub ends: BTreeSet<(bool, u32, u32)>,
}

impl AttachedPairs {
    /// Whether a target is a soft body, and its index. `None` for the world.
    pub fn end(target: AttachmentTarget) -> Option<(bool, u32)> {
        match target {
            AttachmentTarget::World => None,
            AttachmentTarget::Collider(collider) => Some((false, collider.0.index)),
            AttachmentTarget::SoftBody(body) => Some((true, body.0.index)),
        }
    }

    /// The bodies that are attached to the soft body or the collider with this index.
    pub fn at(&self, is_soft: bool, index: u32) -> impl Iterator<Item = u32> + Clone {
        self.ends.range((is_soft, index, 0)..=(is_soft, index, u32::MAX)).map(|end| end.2)
    }

    pub fn update(&mut self, bodies: &mut Arena<Body>, attachments: &Arena<AttachmentState>) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        bodies.values_mut().for_each(|body| body.attached = AttachmentTable::default());
        self.ends.clear();
        let mut filters = BTreeMap::<_, Vec<u32>>::new();
        for (key, AttachmentState { settings, joined, .. }) in attachments.iter() {
            let owner = settings.body.0.index;
            bodies.each_of(&[owner], |_, body| body.attached.indices.push(key.index));
            if let Some((is_soft, other)) = Self::end(settings.target) {
                self.ends.insert((is_soft, other, owner));
                self.ends.extend(is_soft.then_some((true, owner, other)));
            }
            let mut share = |body: SoftBodyId, point: BodyPoint| {
                let Some(body) = bodies.get_mut(body.0) else { return };
                let weights = body.shared.0.carried(point).weights();
                weights.for_each(|(v, w)| *body.attached.shares.entry(v).or_default() += w.abs());
            };
            for joint in &joined.joints {
                share(settings.body, joint.point);
                if let (AttachmentTarget::SoftBody(other), Anchor::Soft(point)) =
                    (settings.target, joint.anchor)
                {
                    share(other, point);
                }
            }
            if let AttachmentTarget::Collider(collider) = settings.target {
                filters.entry((settings.body, collider)).or_default().extend(&joined.filtered);
            }
            if let AttachmentTarget::SoftBody(other) = settings.target {
                let ends = [owner, other.0.index];
                add_filter(bodies, ends, [&joined.filtered, &joined.filtered_of_target]);
                for [first, second] in &settings.ignored_pairs {
                    add_filter(bodies, ends, [&[*first], &[*second]]);
                }
            }
        }
        let lists = bodies.values_mut().flat_map(|body| body.attached.pair_filters.values_mut());
        lists.for_each(|list| list.sort_unstable());
        for ((body, collider), mut vertices) in filters {
            let Some(body) = bodies.get_mut(body.0) else { continue };
            vertices.iter_mut().for_each(|vertex| *vertex = body.slot(*vertex));
            vertices.sort_unstable();
            body.attached.filters.insert(collider, vertices.into());
        }
    }
}

/// Makes some vertices of one body and some of another ignore each other.
fn add_filter(bodies: &mut Arena<Body>, ends: [u32; 2], vertices: [&[u32]; 2]) {
    // Within one body, either side of a pair may come first.
    for order in [[0, 1], [1, 0]].into_iter().filter(|order| ends[order[0]] <= ends[order[1]]) {
        let mut keys = Vec::new();
        for (side, end) in (0..).zip(order) {
            let Some(body) = bodies.at(ends[end]) else { return };
            keys.extend(vertices[end].iter().map(|&vertex| 2 * body.slot(vertex) + side));
        }
        let Some((_, body)) = bodies.at_mut(ends[order[0]]) else { return };
        let list = body.attached.pair_filters.entry(ends[order[1]]).or_default();
        let group = list.len() as u32;
        list.extend(keys.into_iter().map(|key| PairFilter { key, group }));
    }
}
