//! The text of mesh files.

/// In the format of MEDIT. Its volume is 1.
pub const TETRAHEDRON_MESH: &str = "MeshVersionFormatted 1\nDimension 3\n\
    Vertices\n4\n0 0 0 0\n1 0 0 0\n0 2 0 0\n0 0 3 0\nTetrahedra\n1\n1 2 3 4 0\nEnd\n";

/// Wound outwards, over corners whose bits 0, 1 and 2 are x, y and z. The lid is last.
const SIDES: [[usize; 4]; 6] =
    [[0, 4, 6, 2], [1, 3, 7, 5], [0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3]];

/// A box away from the origin, with four vertices of its own on each side, as a render mesh has.
pub fn block(sides: [f32; 3]) -> String {
    quads(&SIDES, sides)
}

pub fn block_without_lid(sides: [f32; 3]) -> String {
    quads(&SIDES[..5], sides)
}

fn quads(faces: &[[usize; 4]], sides: [f32; 3]) -> String {
    let corner = |bits: usize| [0, 1, 2].map(|axis| (3 + (bits >> axis & 1)) as f32 * sides[axis]);
    obj(faces.iter().map(|face| face.map(corner)))
}

/// A square of side 1 that slopes: its far edge is 0.6 above its near one.
pub fn ramp() -> String {
    let at = |i: u8, j: u8| [f32::from(i), 0.6 * f32::from(j), 0.8 * f32::from(j)].map(|x| x / 4.0);
    let cells = (0..16).map(|cell| (cell / 4, cell % 4));
    obj(cells.map(|(i, j)| [at(i, j), at(i, j + 1), at(i + 1, j + 1), at(i + 1, j)]))
}

/// A sphere of radius 1, from an icosahedron whose triangles are quartered twice.
pub fn ball(is_inside_out: bool) -> String {
    let golden = 1.618_034;
    let mut faces = Vec::new();
    for signs in 0..8_u8 {
        let [x, y, z] = [0, 1, 2].map(|axis| if signs >> axis & 1 == 1 { -1.0 } else { 1.0 });
        let mut octant = vec![[[0.0, y, z * golden], [x * golden, 0.0, z], [x, y * golden, 0.0]]];
        if z > 0.0 {
            let across = [[x * golden, 0.0, 1.0], [x * golden, 0.0, -1.0], [x, y * golden, 0.0]];
            octant.extend(
                [0, 1, 2].map(|turn| {
                    across.map(|corner| [0, 1, 2].map(|axis| corner[(axis + turn) % 3]))
                }),
            );
        }
        let is_mirrored = (signs.count_ones() % 2 == 1) != is_inside_out;
        let wound = octant.iter().map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] });
        faces.extend(wound.map(|face| face.map(on_sphere)));
    }
    let between = |a: [f32; 3], b: [f32; 3]| on_sphere([0, 1, 2].map(|axis| a[axis] + b[axis]));
    let quarter = |[a, b, c]: [[f32; 3]; 3]| {
        let [ab, bc, ca] = [between(a, b), between(b, c), between(c, a)];
        [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
    };
    obj(faces.into_iter().flat_map(quarter).flat_map(quarter))
}

fn on_sphere(point: [f32; 3]) -> [f32; 3] {
    let length = point.iter().map(|x| x * x).sum::<f32>().sqrt();
    point.map(|x| x / length)
}

fn obj<const N: usize>(polygons: impl Iterator<Item = [[f32; 3]; N]>) -> String {
    let face: String = (1..=N).rev().map(|back| format!(" -{back}")).collect();
    let vertex = |[x, y, z]: [f32; 3]| format!("v {x} {y} {z}\n");
    polygons.map(|corners| format!("{}f{face}\n", corners.map(vertex).concat())).collect()
}
