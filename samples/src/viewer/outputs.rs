//! The files that the command line asks for. None is touched until its contents are complete.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::{ImageFormat, imageops};

use super::{Options, Playback, View};
use crate::obj;

/// A GIF counts time in hundredths of a second, and three steps are exactly five of those.
const STEPS_PER_GIF_FRAME: u64 = 3;
const GIF_DELAY: u16 = 5;
const GIF_SIZE: [u16; 2] = [480, 360];

pub struct Outputs {
    obj: Option<PathBuf>,
    png: Option<PathBuf>,
    gif: Option<(PathBuf, gif::Encoder<Vec<u8>>)>,
}

impl Outputs {
    /// Checks the paths now, so that a mistake does not cost a whole run.
    pub fn new(options: &Options) -> Result<Self> {
        for path in [&options.obj, &options.png, &options.gif].into_iter().flatten() {
            let folder = path.parent().filter(|folder| *folder != Path::new(""));
            let name = path.display();
            ensure!(
                folder.is_none_or(Path::is_dir),
                "cannot write {name}: there is no such folder"
            );
            ensure!(!path.is_dir(), "cannot write {name}: it is a folder");
        }
        let mut gif = None;
        if let Some(path) = &options.gif {
            let mut encoder = gif::Encoder::new(Vec::new(), GIF_SIZE[0], GIF_SIZE[1], &[])?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            gif = Some((path.clone(), encoder));
        }
        Ok(Self { obj: options.obj.clone(), png: options.png.clone(), gif })
    }

    pub fn wants_pictures(&self) -> bool {
        self.png.is_some() || self.gif.is_some()
    }

    /// Call this before each step.
    pub fn film(&mut self, view: &mut View, playback: &Playback) -> Result<()> {
        if playback.frame.is_multiple_of(STEPS_PER_GIF_FRAME) {
            self.add_gif_frame(view, playback)?;
        }
        Ok(())
    }

    fn add_gif_frame(&mut self, view: &mut View, playback: &Playback) -> Result<()> {
        /// From 1, the best palette, to 30, the fastest.
        const PALETTE_SPEED: i32 = 10;

        let Some((_, encoder)) = &mut self.gif else { return Ok(()) };
        let [width, height] = GIF_SIZE;
        let picture = imageops::thumbnail(&view.picture(playback)?, width.into(), height.into());
        let frame = gif::Frame::from_rgb_speed(width, height, &picture, PALETTE_SPEED);
        Ok(encoder.write_frame(&gif::Frame { delay: GIF_DELAY, ..frame })?)
    }

    /// `view` is why there is none, if pictures are wanted and cannot be drawn.
    pub fn save(mut self, view: Option<Result<View>>, playback: &Playback) -> Result<()> {
        if let Some(path) = &self.obj {
            let mut text = Vec::new();
            obj::write(&playback.world, playback.render_mesh(), &mut text)?;
            write(path, &text)?;
        }
        let Some(view) = view else { return Ok(()) };
        let mut view = view.context("no picture was saved")?;
        if let Some(path) = &self.png {
            let mut bytes = Cursor::new(Vec::new());
            view.picture(playback)?.write_to(&mut bytes, ImageFormat::Png)?;
            write(path, bytes.get_ref())?;
        }
        self.add_gif_frame(&mut view, playback)?;
        if let Some((path, encoder)) = self.gif {
            write(&path, &encoder.into_inner()?)?;
        }
        Ok(())
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
    println!("Saved {}", path.display());
    Ok(())
}
