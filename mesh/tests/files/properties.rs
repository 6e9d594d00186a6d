//! The two properties, for any format that has a generator.

use pliant_mesh::{Format, MeshFacts, Model, SurfaceMesh, TetMesh};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::pen::Pen;

#[derive(Clone, Debug)]
pub struct Sample {
    pub points: Vec<[f32; 3]>,
    pub polygons: Vec<Vec<u32>>,
    pub tets: Vec<[u32; 4]>,
}

impl Sample {
    pub fn triangles(&self) -> Vec<[u32; 3]> {
        self.polygons.iter().flat_map(|corners| fan(corners)).collect()
    }

    pub fn surface(&self) -> Model {
        SurfaceMesh::new(&self.points, &self.triangles()).unwrap().into()
    }

    pub fn solid(&self) -> Model {
        TetMesh::new(&self.points, &self.tets).unwrap().into()
    }

    /// The nodes of each tetrahedron, with stand-ins after its corners.
    pub fn tets_of(&self, nodes: usize) -> impl Iterator<Item = Vec<u32>> {
        self.tets.iter().map(move |tet| tet.iter().copied().chain([0; 16]).take(nodes).collect())
    }
}

pub fn fan(corners: &[u32]) -> Vec<[u32; 3]> {
    (2..corners.len()).map(|i| [corners[0], corners[i - 1], corners[i]]).collect()
}

/// Writes the sample as a file, and returns the model that the file means.
pub type Generator = fn(&Sample, &mut Pen) -> Model;

fn files() -> impl Strategy<Value = (Sample, Vec<u8>)> {
    let coordinate = prop_oneof![-1e3f32..1e3, -1e-6f32..1e-6, (-9i8..9).prop_map(f32::from)];
    let corners = |count| subsequence(Vec::from_iter(0..8u32), count).prop_shuffle();
    let tets = proptest::collection::btree_set(corners(4..=4), 1..6);
    let sample = (vec(prop::array::uniform3(coordinate), 8..11), vec(corners(3..=6), 1..6), tets);
    let sample = sample.prop_map(|(points, polygons, tets)| {
        let tets = tets.into_iter().map(|tet| tet.try_into().unwrap()).collect();
        Sample { points, polygons, tets }
    });
    (sample, any::<u64>().prop_map(choices))
}

/// A linear congruential sequence, with Knuth's constants.
fn choices(mut state: u64) -> Vec<u8> {
    let next = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 56) as u8
    };
    std::iter::repeat_with(next).take(2000).collect()
}

#[derive(Clone, Debug)]
enum Damage {
    Cut,
    Remove(usize),
    Overwrite(Vec<u8>),
    /// Replaces the next run of digits.
    Number(&'static str),
}

impl Damage {
    fn any() -> impl Strategy<Value = (Self, Index)> {
        const NUMBERS: &[&str] = &[
            "0",
            "1",
            "7",
            "-1",
            "9999999",
            "4294967295",
            "9007199254740991",
            "18446744073709551615",
            "1e999",
            "nan",
        ];
        const WORDS: &[&[u8]] = &[&[0; 4], &[255; 8], &[255, 255, 255, 127], &[0, 127, 127, 0]];
        let damage = prop_oneof![
            1 => Just(Self::Cut),
            1 => (1..20usize).prop_map(Self::Remove),
            2 => vec(any::<u8>(), 1..3).prop_map(Self::Overwrite),
            1 => select(WORDS).prop_map(|word| Self::Overwrite(word.into())),
            4 => select(NUMBERS).prop_map(Self::Number),
        ];
        (damage, any::<Index>())
    }

    fn apply(&self, bytes: &mut Vec<u8>, place: Index) {
        let at = place.index(bytes.len() + 1);
        let run = |from: usize, digits| {
            from + bytes[from..].iter().take_while(|byte| byte.is_ascii_digit() == digits).count()
        };
        let (start, end, with) = match self {
            Self::Cut => (at, bytes.len(), &[][..]),
            Self::Remove(count) => (at, at + count, &[][..]),
            Self::Overwrite(with) => (at, at + with.len(), &with[..]),
            Self::Number(with) => (run(at, false), run(run(at, false), true), with.as_bytes()),
        };
        bytes.splice(start..end.min(bytes.len()), with.iter().copied());
    }
}

pub fn check(format: Format, generate: Generator) {
    let config =
        Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() };
    let inputs = (files(), vec(vec(Damage::any(), 1..3), 8));
    let outcome = TestRunner::new(config).run(&inputs, |((sample, choices), damages)| {
        let mut pen = Pen::new(choices);
        let expected = generate(&sample, &mut pen);
        let shown = || String::from_utf8_lossy(&pen.bytes);
        let read = Model::from_bytes(&pen.bytes, format);
        let read = read.map_err(|error| TestCaseError::fail(format!("{error}\n{}", shown())))?;
        prop_assert_eq!(read, expected, "{}", shown());
        keep_for_fuzzing(&pen.bytes, format);
        for damage in damages {
            let mut bytes = pen.bytes.clone();
            damage.iter().for_each(|(damage, place)| damage.apply(&mut bytes, *place));
            check_damaged(&bytes, format);
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// `fuzz/run` starts from these files.
fn keep_for_fuzzing(bytes: &[u8], format: Format) {
    let Some(corpus) = std::env::var_os("PLIANT_FUZZ_CORPUS") else { return };
    let name = match format {
        Format::TetGen => "node".into(),
        Format::Gmsh => "msh".into(),
        Format::Medit => "mesh".into(),
        other => other.to_string().to_lowercase(),
    };
    let folder = std::path::Path::new(&corpus).join(name);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(crc32fast::hash(bytes).to_string()), bytes).unwrap();
}

pub fn check_damaged(bytes: &[u8], format: Format) {
    let mut read = None;
    let memory = allocation_counter::measure(|| read = Model::from_bytes(bytes, format).ok());
    assert!(memory.bytes_max < 100_000 + 100 * bytes.len() as u64, "{memory:?}");
    if let Some(model) = read {
        let positions = model.surface().positions();
        SurfaceMesh::new(&positions, model.surface().triangles()).unwrap();
        TetMesh::new(&positions, model.tets().map_or(&[], TetMesh::tets)).unwrap();
        assert!(MeshFacts::of(&model).surface_area().is_finite());
    }
}
