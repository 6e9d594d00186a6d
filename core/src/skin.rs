//! Vertices that stay near where a skeleton would put them.

use glam::{DAffine3, DMat4, DVec3};

use crate::vertex::corners;
use crate::{Element, Error, Vertex};

/// Keeps a vertex near its *target*: the place that linear blend skinning gives it.
///
/// ```text
///        .-"-.
///       /  t  \      the vertex stays within its maximum distance of the target t,
///      _\_____/_
///    .'         '.   and out of the backstop, a ball behind t along the skin's normal
/// ```
///
/// It does nothing until [`World::set_joints`](crate::World::set_joints) has been called.
#[doc(alias = "Skinned")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SkinnedVertex {
    pub(crate) vertex: u32,
    pub(crate) joints: [u32; 4],
    pub(crate) weights: [f32; 4],
    pub(crate) max_distance: Option<f32>,
    pub(crate) backstop: Option<[f32; 2]>,
}

impl SkinnedVertex {
    /// A vertex that goes with up to four [joints](crate::SoftBodyBuilder::add_joint), as in glTF. The
    /// weights are 0 or more, and are divided by their sum. A joint with a weight of 0 is ignored.
    pub fn new(vertex: u32, joints: [u32; 4], weights: [f32; 4]) -> Self {
        Self { vertex, joints, weights, max_distance: None, backstop: None }
    }

    /// Sets how far it may be from its target (m, 0 or more; by default any distance). At 0 it follows
    /// the target exactly, as does a vertex that was built as a pin.
    #[must_use]
    pub fn with_max_distance(self, distance: impl Into<Option<f32>>) -> Self {
        Self { max_distance: distance.into(), ..self }
    }

    /// Keeps it out of a ball of `radius` (m, above 0), whose surface is `distance` (m) behind the
    /// target, or with a negative one before it by less than the radius. By default it has none.
    ///
    /// Behind is against the normal of its faces, of those whose corners are all
    /// skinned. Jolt's default radius is 40 m, which is as good as a plane.
    #[must_use]
    pub fn with_backstop(self, distance: f32, radius: f32) -> Self {
        Self { backstop: Some([distance, radius]), ..self }
    }

    getters! {
        /// Which vertex it is.
        vertex: u32;
        /// Its joints.
        joints: [u32; 4];
        /// Their weights, as they were given.
        weights: [f32; 4];
        /// In m.
        max_distance: Option<f32>;
        /// The backstop's distance and radius, in m.
        backstop: Option<[f32; 2]>;
    }

    pub(crate) fn influences(&self) -> impl Iterator<Item = (usize, f64)> + Clone + use<> {
        let pairs = self.joints.into_iter().zip(self.weights).filter(|&(_, weight)| weight != 0.0);
        pairs.map(|(joint, weight)| (joint as usize, f64::from(weight)))
    }

    /// `matrices` take the built pose to world space, by joint.
    pub(crate) fn target(&self, vertices: &[Vertex], matrices: &[DAffine3]) -> DVec3 {
        let [built] = corners(vertices, [self.vertex]);
        let moved = self.influences().map(|(joint, w)| matrices[joint].transform_point3(built) * w);
        moved.sum::<DVec3>() / self.influences().map(|(_, weight)| weight).sum::<f64>()
    }

    fn validate(&self, element: Element, vertices: usize, joints: usize) -> Result<(), Error> {
        element.in_range(self.vertex, vertices)?;
        self.weights.iter().try_for_each(|&weight| element.non_negative("a weight", weight))?;
        let has_weight = self.influences().next().is_some();
        element.require(has_weight, "weights", self.weights, "not all zero")?;
        let exist = self.influences().all(|(joint, _)| joint < joints);
        element.require(exist, "joints", self.joints, "below the number of joints")?;
        element.non_negative("maximum distance", self.max_distance.unwrap_or(0.0))?;
        let [distance, radius] = self.backstop.unwrap_or([0.0, 1.0]);
        element.positive("backstop radius", radius)?;
        let holds = distance.is_finite() && distance > -radius;
        element.require(holds, "backstop distance", distance, "finite and above minus the radius")
    }
}

/// A body's skeleton and skinned vertices.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Skin {
    pub inverse_binds: Vec<[[f32; 4]; 4]>,
    pub vertices: Vec<SkinnedVertex>,
    /// Those whose corners are all skinned, as indices into `vertices`. Empty until it is resolved.
    pub faces: Vec<[u32; 3]>,
}

impl Skin {
    pub fn resolve(&self, vertices: &[Vertex], faces: &[[u32; 3]]) -> Result<Self, Error> {
        for (index, matrix) in self.inverse_binds.iter().enumerate() {
            Element::at("joint", index).affine("the inverse bind matrix", matrix)?;
        }
        let mut skin = Self { faces: Vec::new(), ..self.clone() };
        if skin.vertices.is_empty() {
            return Ok(skin);
        }
        let mut places = vec![None; vertices.len()];
        for (index, skinned) in skin.vertices.iter_mut().enumerate() {
            let (element, vertex) = (Element::at("skinned vertex", index), skinned.vertex);
            skinned.validate(element, vertices.len(), self.inverse_binds.len())?;
            if places[vertex as usize].replace(index as u32).is_some() {
                return Err(Error::RepeatedVertex { element, vertex });
            }
            if vertices[vertex as usize].is_pinned() {
                skinned.max_distance = Some(0.0);
            }
        }
        let place = |vertex: u32| places[vertex as usize];
        skin.faces =
            faces.iter().filter_map(|&[a, b, c]| Some([place(a)?, place(b)?, place(c)?])).collect();
        let mut has_normal = vec![false; skin.vertices.len()];
        skin.faces.as_flattened().iter().for_each(|&index| has_normal[index as usize] = true);
        let lacks_normal = |&i: &usize| skin.vertices[i].backstop.is_some() && !has_normal[i];
        match (0..has_normal.len()).find(lacks_normal) {
            Some(index) => Err(Element::at("skinned vertex", index)
                .not_allowed("a backstop needs a face whose corners are all skinned")),
            None => Ok(skin),
        }
    }
}

/// Drops the last row.
pub(crate) fn affine(columns: &[[f32; 4]; 4]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array_2d(&columns.map(|column| column.map(f64::from))))
}
