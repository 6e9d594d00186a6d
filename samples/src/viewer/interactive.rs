//! The window's loop: keys, the mouse, and steps in real time.

use std::time::Instant;

use anyhow::Result;
use glam::Vec2;
use kiss3d::camera::Camera3d;
use kiss3d::color::WHITE;
use kiss3d::event::{Action, Key, MouseButton, WindowEvent};
use kiss3d::text::Font;
use pliant::Error;

use super::grab::{Grab, Ray};
use super::{Outputs, Playback, View};
use crate::TIME_STEP;

/// On a machine that needs more to keep up, time slows down.
const MOST_STEPS_PER_FRAME: f32 = 4.0;

const HELP: &str = "Drag: pull a vertex, or orbit    Space: pause    S: step    R: reset";

/// Draws further controls before each frame, and acts on them.
pub type Controller<'a> = &'a mut dyn FnMut(&mut View, &mut Playback) -> Change;

#[derive(PartialEq)]
pub enum Change {
    None,
    /// The playback has been replaced.
    Scene,
}

#[derive(Default)]
struct Controls {
    is_paused: bool,
    /// How many steps the simulation is behind.
    steps_due: f32,
    cursor: Vec2,
    grab: Option<Grab>,
    /// What went wrong since the last reset.
    notice: String,
}

/// Returns when the user quits, or after `frames` steps.
pub fn run(
    view: &mut View,
    playback: &mut Playback,
    outputs: &mut Outputs,
    frames: Option<u64>,
    controller: Controller,
) -> Result<()> {
    let has_ended = |playback: &Playback| frames.is_some_and(|frames| playback.frame >= frames);
    let mut controls = Controls::default();
    let mut clock = Instant::now();
    while !has_ended(playback) {
        if controller(view, playback) == Change::Scene {
            view.show(playback)?;
            controls = Controls { is_paused: controls.is_paused, ..Controls::default() };
        }
        let status = format!(
            "{:.3} ms per step on {}    frame {}{}\n{HELP}{}\n{}",
            playback.recent_ms_per_step,
            playback.processor,
            playback.frame,
            if controls.is_paused { "    paused" } else { "" },
            if playback.solid.is_some() { "    M: meshes" } else { "" },
            controls.notice,
        );
        view.window.draw_text(&status, Vec2::splat(10.0), 20.0, &Font::default(), WHITE);
        if !view.draw(playback)? {
            break;
        }
        for event in view.window.events().iter() {
            controls.handle(event.value, view, playback)?;
        }
        let elapsed = std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f32();
        if !controls.is_paused {
            controls.steps_due = MOST_STEPS_PER_FRAME.min(controls.steps_due + elapsed / TIME_STEP);
        }
        // Rounding keeps a 60 Hz screen at one step a frame when its timing jitters.
        while controls.steps_due > 0.5 && !has_ended(playback) {
            controls.steps_due -= 1.0;
            let ray = controls.ray(view);
            if let Some(grab) = &mut controls.grab {
                grab.pull(&mut playback.world, ray)?;
            }
            outputs.film(view, playback)?;
            match playback.step() {
                Err(error @ Error::Diverged { .. }) => controls.notice = error.to_string(),
                stepped => stepped?,
            }
        }
    }
    Ok(())
}

impl Controls {
    fn handle(
        &mut self,
        event: WindowEvent,
        view: &mut View,
        playback: &mut Playback,
    ) -> Result<()> {
        match event {
            WindowEvent::Key(..) if view.window.is_egui_capturing_keyboard() => {}
            WindowEvent::Key(Key::Space, Action::Press, _) => self.is_paused = !self.is_paused,
            WindowEvent::Key(Key::S, Action::Press, _) => {
                self.is_paused = true;
                self.steps_due += 1.0;
            }
            WindowEvent::Key(Key::R, Action::Press, _) => {
                (self.grab, self.notice) = Default::default();
                playback.reset()?;
            }
            WindowEvent::Key(Key::M, Action::Press, _) => {
                if let Some(solid) = &mut playback.solid {
                    solid.is_side_by_side = !solid.is_side_by_side;
                }
            }
            WindowEvent::CursorPos(x, y, _) => self.cursor = Vec2::new(x as f32, y as f32),
            WindowEvent::MouseButton(MouseButton::Button1, action, _) => {
                if let Some(grab) = self.grab.take() {
                    grab.release(&mut playback.world)?;
                }
                if action == Action::Press && !view.window.is_egui_capturing_mouse() {
                    let render = playback.solid.as_ref().map(|solid| &solid.render);
                    self.grab = Grab::take(&mut playback.world, render, self.ray(view))?;
                }
            }
            _ => {}
        }
        view.camera.rebind_rotate_button(self.grab.is_none().then_some(MouseButton::Button1));
        Ok(())
    }

    fn ray(&self, view: &View) -> Ray {
        let (_, direction) = view.camera.unproject(self.cursor, view.window.size().as_vec2());
        Ray { origin: view.camera.eye(), direction }
    }
}
