//! Writers of results. Each one's output appears whole or not at all.

mod destination;
mod gltf;
mod obj;
#[cfg(test)]
mod tests;
mod vtu;

use anyhow::{Result, bail, ensure};

pub use self::destination::Destination;
pub use self::gltf::GltfAnimation;
pub use self::obj::write_obj;
pub use self::vtu::VtuSeries;

/// Refuses positions that would make a file which other programs cannot open.
fn check_positions(positions: &[[f32; 3]], corners: &[u32]) -> Result<()> {
    if let Some(vertex) = positions.iter().position(|p| !p.iter().all(|x| x.is_finite())) {
        bail!("vertex {vertex}: position {:?} is not finite", positions[vertex]);
    }
    let (Some(&last), count) = (corners.iter().max(), positions.len()) else {
        bail!("the mesh is empty");
    };
    ensure!((last as usize) < count, "vertex {last} is out of range, the mesh has {count}");
    Ok(())
}

/// The time of each frame, in seconds.
#[derive(Default)]
struct Timeline(Vec<f32>);

impl Timeline {
    fn push(&mut self, time: f32) -> Result<()> {
        let is_later = self.0.last().map_or(time >= 0.0, |&last| time > last);
        ensure!(
            is_later && time.is_finite(),
            "times must rise from 0 or later, and {time} does not"
        );
        self.0.push(time);
        Ok(())
    }
}

fn little_endian(values: &[f32]) -> impl Iterator<Item = u8> {
    values.iter().flat_map(|value| value.to_le_bytes())
}
