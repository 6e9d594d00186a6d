//! Draws each [`DebugView`] of a body.

use std::collections::BTreeSet;

use glam::{Quat, Vec3};

use crate::convert::{narrow, widen};
use crate::world::state::Body;
use crate::{AttachmentTarget, Backend, Chain, ConstraintKind, DebugGeometry, DebugView, Error};
use crate::{SoftBodyId, World};

const WHITE: Colour = [1.0; 3];
const GREY: Colour = [0.4; 3];
const RED: Colour = [1.0, 0.0, 0.0];
const GREEN: Colour = [0.0, 1.0, 0.0];
const BLUE: Colour = [0.0, 0.3, 1.0];
const YELLOW: Colour = [1.0, 0.9, 0.0];
const PURPLE: Colour = [0.5, 0.1, 1.0];
const MAGENTA: Colour = [1.0, 0.0, 1.0];

/// The strain that gets the full colour.
const FULL_STRAIN: f32 = 0.1;
/// Cells are drawn at this share of their size, which tells neighbours apart.
const CELL_SIZE: f32 = 0.8;
/// The length of a direction, as a share of the body's diagonal.
const ARROW: f32 = 0.03;

type Colour = [f32; 3];

impl<B: Backend> World<B> {
    /// Lines and points that show one aspect of a body. It reads the vertices, and allocates.
    ///
    /// # Errors
    /// Contacts are asked for, and the body does not report them.
    #[doc(alias = "debug_draw")]
    #[doc(alias = "draw")]
    pub fn debug_geometry(
        &self,
        body: SoftBodyId,
        view: DebugView,
    ) -> Result<DebugGeometry, Error> {
        let positions = self.positions(body)?.into_iter().map(Vec3::from).collect();
        let mut sketch =
            Sketch { body: self.body(body)?, positions, drawn: DebugGeometry::default() };
        match view {
            DebugView::Constraints => {
                sketch.constraints();
                self.draw_rods_and_skin(body, &mut sketch)?;
            }
            DebugView::ColourGroups => sketch.colour_groups(),
            DebugView::Strain => sketch.strain(),
            DebugView::Pins => sketch.pins(),
            DebugView::Contacts => self.draw_contacts(body, &mut sketch)?,
            DebugView::Attachments => self.draw_attachments(body, &mut sketch)?,
            DebugView::Filtered => sketch.filtered(&self.all_filtered(body)),
        }
        Ok(sketch.drawn)
    }

    fn draw_rods_and_skin(&self, body: SoftBodyId, sketch: &mut Sketch) -> Result<(), Error> {
        let shared = &sketch.body.shared;
        for (rod, state) in shared.rods().iter().zip(self.rod_states(body)?) {
            let [a, b] = sketch.at(rod.vertices());
            // The rod's x axis shows its twist.
            let across = Quat::from_array(state.rotation()) * Vec3::X * (a.distance(b) / 2.0);
            sketch.drawn.add_line([a, b], GREEN);
            sketch.drawn.add_line([a.midpoint(b), a.midpoint(b) + across], GREEN);
        }
        // There are none until the joints have been set.
        let targets = self.skin_targets(body).unwrap_or_default();
        for (skinned, target) in shared.skinned_vertices().iter().zip(targets) {
            let position = sketch.positions[skinned.vertex() as usize];
            sketch.drawn.add_line([position, target.into()], RED);
        }
        Ok(())
    }

    fn draw_contacts(&self, body: SoftBodyId, sketch: &mut Sketch) -> Result<(), Error> {
        let length = ARROW * Vec3::from(self.bounds(body)?.size()).length();
        let colour = |is_sensor| if is_sensor { GREY } else { RED };
        let hits = self.contacts(body)?.iter();
        let on_colliders = hits.map(|hit| (hit.point.into(), hit.normal, colour(hit.is_sensor)));
        let soft = sketch.body.soft_forces.iter();
        let soft = soft.map(|&(vertex, force)| (sketch.positions[vertex as usize], force, PURPLE));
        for (point, direction, colour) in on_colliders.chain(soft) {
            let tip = point + Vec3::from(direction).normalize_or_zero() * length;
            sketch.drawn.add_point(point, colour);
            sketch.drawn.add_line([point, tip], colour);
        }
        Ok(())
    }

    fn draw_attachments(&self, body: SoftBodyId, sketch: &mut Sketch) -> Result<(), Error> {
        let attachments = self.attachments.iter().filter(|(_, state)| state.settings.body == body);
        for id in attachments.map(|(key, _)| crate::AttachmentId(key)) {
            let points = self.attached_points(id)?;
            for (point, anchor) in points.iter().zip(self.attachment_anchors(id)?) {
                let held = narrow(point.blend(|v| widen(sketch.positions[v as usize].into())));
                sketch.drawn.add_point(anchor, BLUE);
                sketch.drawn.add_point(held, GREEN);
                sketch.drawn.add_line([held, anchor], BLUE);
            }
        }
        Ok(())
    }

    /// The body's filtered vertices, whichever end of an attachment it is.
    fn all_filtered(&self, body: SoftBodyId) -> BTreeSet<u32> {
        let mut vertices = BTreeSet::new();
        for (_, state) in self.attachments.iter() {
            let (settings, joined) = (&state.settings, &state.joined);
            let ends = [
                (settings.body.into(), &joined.filtered),
                (settings.target, &joined.filtered_of_target),
            ];
            for (side, (end, filtered)) in ends.into_iter().enumerate() {
                if end == AttachmentTarget::SoftBody(body) {
                    vertices.extend(filtered);
                    vertices.extend(settings.ignored_pairs.iter().map(|pair| pair[side]));
                }
            }
        }
        vertices
    }
}

struct Sketch<'a> {
    body: &'a Body,
    positions: Vec<Vec3>,
    drawn: DebugGeometry,
}

impl Sketch<'_> {
    fn at<const N: usize>(&self, vertices: [u32; N]) -> [Vec3; N] {
        vertices.map(|vertex| self.positions[vertex as usize])
    }

    fn constraints(&mut self) {
        for &kind in ConstraintKind::ALL {
            let colour = match kind {
                ConstraintKind::Edge => WHITE,
                ConstraintKind::Tether => GREY,
                ConstraintKind::Dihedral | ConstraintKind::TriangleBend => YELLOW,
                _ => BLUE,
            };
            let all = self.body.shared.constraints(kind).iter();
            all.for_each(|one| self.constraint(kind, &one.vertices(), colour));
        }
    }

    fn colour_groups(&mut self) {
        for (index, group) in self.body.shared.colour_groups().iter().enumerate() {
            // Steps of the golden ratio keep any run of hues far apart.
            let hue = (index as f64 * 0.618_034).fract() as f32;
            let colour = [3.0, 1.0, 5.0]
                .map(|shift: f32| (((6.0 * hue + shift) % 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0));
            let list = self.body.shared.constraints(group.kind());
            let all = group.constraints().iter().filter_map(|&index| list.get(index));
            all.for_each(|one| self.constraint(group.kind(), &one.vertices(), colour));
        }
    }

    fn constraint(&mut self, kind: ConstraintKind, vertices: &[u32], colour: Colour) {
        match (kind, vertices) {
            (_, &[a, b]) => self.drawn.add_line(self.at([a, b]), colour),
            // From the middle of one face to that of the other, over the hinge.
            (ConstraintKind::Dihedral, &[a, b, c, d]) => {
                let [a, b, c, d] = self.at([a, b, c, d]);
                for wing in [c, d] {
                    self.drawn.add_line([a.midpoint(b), (a + b + wing) / 3.0], colour);
                }
            }
            _ => {
                let corners = vertices.iter().map(|&vertex| self.positions[vertex as usize]);
                let centre = corners.sum::<Vec3>() / vertices.len() as f32;
                for ends in pairs(vertices) {
                    self.drawn
                        .add_line(self.at(ends).map(|end| centre.lerp(end, CELL_SIZE)), colour);
                }
            }
        }
    }

    fn strain(&mut self) {
        let shared = &self.body.shared;
        let edges = shared.constraints(ConstraintKind::Edge).iter();
        let edges = edges.map(|edge| ([0, 1].map(|end| edge.vertices()[end]), edge.rest_value()));
        let mut all = Vec::from_iter(edges);
        // A winch changes the lengths of links.
        for (&edge, link) in shared.chains().iter().flat_map(Chain::edges).zip(&self.body.links) {
            all[edge as usize].1 = link.length;
        }
        let rods = shared.rods().iter();
        all.extend(rods.filter_map(|rod| Some((rod.vertices(), rod.rest_length()?))));
        let sides = shared.tetrahedra().iter().flat_map(|tet| pairs(&tet.vertices));
        all.extend(BTreeSet::from_iter(sides).into_iter().map(|ends| {
            let [a, b] = ends.map(|end| shared.vertices()[end as usize].point());
            (ends, a.distance(b) as f32)
        }));
        for (ends, rest) in all {
            let [a, b] = self.at(ends);
            let strain = (a.distance(b) - rest) / rest.max(f32::MIN_POSITIVE);
            let full = Vec3::from(if strain > 0.0 { RED } else { BLUE });
            let colour = Vec3::from(WHITE).lerp(full, (strain.abs() / FULL_STRAIN).min(1.0));
            self.drawn.add_line([a, b], colour.into());
        }
    }

    fn pins(&mut self) {
        let pins =
            (0..).zip(&self.positions).filter(|&(vertex, _)| self.body.inv_mass(vertex) == 0.0);
        pins.for_each(|(_, &position)| self.drawn.add_point(position, YELLOW));
    }

    fn filtered(&mut self, vertices: &BTreeSet<u32>) {
        let faces = self.body.shared.faces().iter();
        let faces = faces.filter(|face| face.iter().any(|vertex| vertices.contains(vertex)));
        for ends in BTreeSet::from_iter(faces.flat_map(|face| pairs(face))) {
            self.drawn.add_line(self.at(ends), MAGENTA);
        }
        vertices.iter().for_each(|&v| self.drawn.add_point(self.positions[v as usize], MAGENTA));
    }
}

/// Every pair of the vertices, with the lower index first.
fn pairs(vertices: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    let after = |(index, &a): (usize, &u32)| {
        vertices[index + 1..].iter().map(move |&b| [a.min(b), a.max(b)])
    };
    vertices.iter().enumerate().flat_map(after)
}
