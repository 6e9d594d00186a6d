//! Linear blend skinning of a collider's mesh.

use glam::{Mat4, Vec3};

use crate::{Element, Error, check};

/// How the vertices of a [`TriangleMesh`](crate::TriangleMesh) follow a skeleton.
#[derive(Clone, PartialEq)]
pub(crate) struct MeshSkin {
    pub inverse_binds: Vec<[[f32; 4]; 4]>,
    /// Each vertex's joints, and their weights.
    pub influences: Vec<([u32; 4], [f32; 4])>,
}

impl MeshSkin {
    pub fn validate(&self, vertex_count: usize) -> Result<(), Error> {
        check::length("the joints and weights of a mesh", self.influences.len(), vertex_count)?;
        for (index, inverse_bind) in self.inverse_binds.iter().enumerate() {
            Element::at("joint", index).affine("the inverse bind matrix", inverse_bind)?;
        }
        for (index, (joints, weights)) in self.influences.iter().enumerate() {
            let vertex = Element::at("mesh vertex", index);
            let exist = joints.iter().all(|&joint| (joint as usize) < self.inverse_binds.len());
            vertex.require(exist, "a joint", joints, "below the number of joints")?;
            weights.iter().try_for_each(|&weight| vertex.non_negative("a weight", weight))?;
            let sum: f32 = weights.iter().sum();
            vertex.require(sum.is_normal(), "the sum of its weights", sum, "above 0")?;
        }
        Ok(())
    }

    /// Where the `joints` take the vertices.
    pub fn pose(
        &self,
        vertices: &[[f32; 3]],
        joints: &[[[f32; 4]; 4]],
    ) -> Result<Vec<Vec3>, Error> {
        let is_whole = joints.len() == self.inverse_binds.len();
        Element::named("collider").require(
            is_whole,
            "number of matrices",
            joints.len(),
            "that of its joints",
        )?;
        let mut matrices = Vec::with_capacity(joints.len());
        for (index, (joint, inverse_bind)) in joints.iter().zip(&self.inverse_binds).enumerate() {
            Element::at("joint", index).affine("the matrix", joint)?;
            matrices.push(Mat4::from_cols_array_2d(joint) * Mat4::from_cols_array_2d(inverse_bind));
        }
        let posed = vertices.iter().zip(&self.influences).map(|(&vertex, (joints, weights))| {
            let vertex = Vec3::from(vertex).extend(1.0);
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|i| matrices[joints[i] as usize] * vertex * weights[i]);
            (a + b + c + d).truncate() / weights.iter().sum::<f32>()
        });
        Ok(posed.collect())
    }
}
