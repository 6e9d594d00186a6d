//! Vertices that stay near where a skeleton would put them.

use glam::{Affine3A, DAffine3, DMat4, DVec3, Vec3, Vec3A};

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
    /// Behind is against the mean normal by area of its faces, of those whose corners are all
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

/// A skinned vertex in the form that is quickest to pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Blend {
    /// From the skin's pivot to the built vertex.
    offset: Vec3A,
    /// Its joints with their weights, which sum to 1. Those of weight 0 come last.
    influences: [(u32, f32); 4],
}

impl Blend {
    fn new(skinned: &SkinnedVertex, offset: DVec3) -> Self {
        let total: f64 = skinned.influences().map(|(_, weight)| weight).sum();
        let mut influences = [(0, 0.0); 4];
        for (place, (joint, weight)) in influences.iter_mut().zip(skinned.influences()) {
            *place = (joint as u32, (weight / total) as f32);
        }
        influences.sort_by(|a, b| b.1.total_cmp(&a.1));
        Self { offset: offset.as_vec3a(), influences }
    }

    /// `matrices` are those of [`Skin::localize`].
    #[inline]
    pub fn target(&self, matrices: &[Affine3A]) -> Vec3A {
        let used = self.influences.iter().take_while(|influence| influence.1 > 0.0);
        used.fold(Vec3A::ZERO, |sum, &(joint, weight)| {
            sum + matrices[joint as usize].transform_point3a(self.offset) * weight
        })
    }
}

/// A body's skeleton and skinned vertices.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Skin {
    pub inverse_binds: Vec<[[f32; 4]; 4]>,
    pub vertices: Vec<SkinnedVertex>,
    /// Those whose corners are all skinned, as indices into `vertices`, if any backstop needs their normals.
    /// This and what follows are empty until it is resolved.
    pub faces: Vec<[u32; 3]>,
    pub blends: Vec<Blend>,
    /// Where the first vertex was built. Blends are relative to it, so that `f32` is enough for them.
    pivot: Vec3,
}

impl Skin {
    pub fn resolve(&self, vertices: &[Vertex], faces: &[[u32; 3]]) -> Result<Self, Error> {
        for (index, matrix) in self.inverse_binds.iter().enumerate() {
            Element::at("joint", index).affine("the inverse bind matrix", matrix)?;
        }
        let mut skin = Self { faces: Vec::new(), blends: Vec::new(), ..self.clone() };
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
        let built = |skinned: &SkinnedVertex| vertices[skinned.vertex as usize].point();
        let pivot = built(&skin.vertices[0]);
        skin.pivot = pivot.as_vec3();
        skin.blends = skin.vertices.iter().map(|it| Blend::new(it, built(it) - pivot)).collect();
        if skin.vertices.iter().all(|skinned| skinned.backstop.is_none()) {
            return Ok(skin);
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

    /// Takes `matrices` from the built pose to world space. Fills `local` with those that take the offset of a
    /// blend to its target, and returns the point that such targets are relative to.
    pub fn localize(
        &self,
        matrices: &[DAffine3],
        local: &mut Vec<Affine3A>,
    ) -> Result<DVec3, Error> {
        /// Keeps the targets within the range of an `f32`.
        const LARGEST: f32 = 1e18;

        let pivot = self.pivot.as_dvec3();
        let first = self.blends.first().map(|blend| matrices[blend.influences[0].0 as usize]);
        let origin = first.map_or(DVec3::ZERO, |matrix| matrix.transform_point3(pivot));
        local.clear();
        for (index, matrix) in matrices.iter().enumerate() {
            let translation = (matrix.transform_point3(pivot) - origin).as_vec3();
            let matrix = Affine3A::from_mat3_translation(matrix.matrix3.as_mat3(), translation);
            let largest = matrix.to_cols_array().into_iter().map(f32::abs).fold(0.0, f32::max);
            let what = "its scale, and its distance from the other joints,";
            Element::at("joint", index).require(largest < LARGEST, what, largest, "under 1e18")?;
            local.push(matrix);
        }
        Ok(origin)
    }
}

/// Drops the last row.
pub(crate) fn affine(columns: &[[f32; 4]; 4]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array_2d(&columns.map(|column| column.map(f64::from))))
}
