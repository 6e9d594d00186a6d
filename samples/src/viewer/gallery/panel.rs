//! The gallery's controls.

use anyhow::Result;
use egui::{Color32, ComboBox, Slider, SliderClamping, Ui};
use pliant::DebugView;

use super::catalogue::{self, Exhibit};
use crate::viewer::interactive::Change;
use crate::viewer::knobs::Knob;
use crate::viewer::options::BackendChoice;
use crate::viewer::{Playback, Processor, View};

pub struct Panel {
    exhibit: &'static Exhibit,
    threads: usize,
    /// Why the last request was refused.
    refusal: Option<String>,
}

enum Request {
    Scene(&'static Exhibit),
    Backend(BackendChoice),
    Turn(Knob, f32),
    Views(Vec<DebugView>),
    /// Puts the sliders back too.
    Defaults,
}

impl Panel {
    pub fn new(exhibit: &'static Exhibit, threads: usize) -> Self {
        Self { exhibit, threads, refusal: None }
    }

    /// Draws it for the next frame, and does what the user asks.
    pub fn show(&mut self, view: &mut View, playback: &mut Playback) -> Change {
        let mut request = None;
        view.window.draw_ui(|context| {
            let window = egui::Window::new("Pliant").resizable(false);
            window
                .anchor(egui::Align2::LEFT_BOTTOM, [10.0, -10.0])
                .show(context, |ui| request = self.lay_out(ui, playback));
        });
        let Some(request) = request else { return Change::None };
        let outcome = self.serve(request, playback);
        self.refusal = outcome.as_ref().err().map(|error| format!("{error:#}"));
        outcome.unwrap_or(Change::None)
    }

    fn lay_out(&self, ui: &mut Ui, playback: &Playback) -> Option<Request> {
        let mut request = None;
        ComboBox::from_label("scene").selected_text(self.exhibit.name).height(600.0).show_ui(
            ui,
            |ui| {
                for exhibit in catalogue::all() {
                    let item = ui.selectable_label(exhibit.name == self.exhibit.name, exhibit.name);
                    if item.on_hover_text(exhibit.about).clicked() {
                        request = Some(Request::Scene(exhibit));
                    }
                }
            },
        );
        ui.label(self.exhibit.about);
        ui.horizontal(|ui| {
            for (choice, name) in [(BackendChoice::Cpu, "CPU"), (BackendChoice::Gpu, "GPU")] {
                if ui.radio(playback.processor.choice() == choice, name).clicked() {
                    request = Some(Request::Backend(choice));
                }
            }
            if ui.button("Restore defaults").clicked() {
                request = Some(Request::Defaults);
            }
        });
        ui.separator();
        for knob in Knob::ALL {
            let Some(mut value) = playback.knob(knob) else { continue };
            let slider = Slider::new(&mut value, knob.range())
                .text(knob.label())
                .clamping(SliderClamping::Edits);
            let slider = match knob.smallest_step() {
                Some(smallest) => slider.logarithmic(true).smallest_positive(smallest),
                None => slider,
            };
            let slider = if knob == Knob::Substeps { slider.max_decimals(0) } else { slider };
            if ui.add(slider).changed() {
                request = Some(Request::Turn(knob, value));
            }
        }
        ui.separator();
        for &view in DebugView::ALL {
            let mut is_on = playback.views.contains(&view);
            if ui.checkbox(&mut is_on, view.to_string()).changed() {
                let others = playback.views.iter().copied().filter(|&other| other != view);
                request = Some(Request::Views(others.chain(is_on.then_some(view)).collect()));
            }
        }
        if let Some(refusal) = &self.refusal {
            ui.set_max_width(300.0);
            ui.colored_label(Color32::LIGHT_RED, refusal);
        }
        request
    }

    fn serve(&mut self, request: Request, playback: &mut Playback) -> Result<Change> {
        match request {
            Request::Scene(exhibit) => {
                let mut next = (exhibit.start)(playback.processor.clone())?;
                next.show(playback.views.clone())?;
                (self.exhibit, *playback) = (exhibit, next);
                return Ok(Change::Scene);
            }
            Request::Defaults => return self.serve(Request::Scene(self.exhibit), playback),
            Request::Backend(choice) => {
                playback.move_to(Processor::choose(choice, self.threads)?)?
            }
            Request::Turn(knob, value) => playback.turn(knob, value)?,
            Request::Views(views) => playback.show(views)?,
        }
        Ok(Change::None)
    }
}
