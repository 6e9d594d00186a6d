//! A bar for each scene: how many times as long Jolt takes as Pliant with its default contacts.

use std::path::Path;

use anyhow::{Result, ensure};
use pliant_benches::Row;
use plotters::prelude::*;

const FONT: &str = "sans-serif";

pub fn save(rows: &[Row], path: &Path) -> Result<()> {
    let of = |engine| rows.iter().rev().filter(move |row| row.engine == engine);
    let bar = |jolt: &Row| {
        let ours = of("pliant-cpu-default").find(|ours| ours.scene == jolt.scene)?;
        Some((jolt.scene, jolt.time_ratio / ours.time_ratio))
    };
    let rows: Vec<_> = of("jolt").filter_map(bar).collect();
    ensure!(!rows.is_empty(), "no scene ran on both jolt and pliant-cpu-default");
    let page = SVGBackend::new(path, (760, 120 + 32 * rows.len() as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let longest = rows.iter().map(|&(_, ratio)| ratio).fold(1.0, f64::max);
    let mut chart = ChartBuilder::on(&page)
        .caption("Jolt's time for a step over Pliant's, higher is better", (FONT, 22))
        .margin(15)
        .x_label_area_size(30)
        .y_label_area_size(130)
        .build_cartesian_2d(0.0..longest.ceil() + 1.0, (0..rows.len() - 1).into_segmented())?;
    let name = |place: &SegmentValue<usize>| match place {
        SegmentValue::CenterOf(index) => {
            rows.get(*index).map_or("", |&(scene, _)| scene).to_owned()
        }
        _ => String::new(),
    };
    let mut mesh = chart.configure_mesh();
    mesh.y_labels(rows.len()).y_label_formatter(&name).x_label_formatter(&|x| format!("{x}"));
    mesh.disable_y_mesh().light_line_style(TRANSPARENT).label_style((FONT, 17)).draw()?;
    let bars = Histogram::horizontal(&chart).style(RGBColor(0, 114, 178).filled()).margin(6);
    chart.draw_series(bars.data(rows.iter().map(|&(_, ratio)| ratio).enumerate()))?;
    Ok(page.present()?)
}
