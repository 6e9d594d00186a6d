//! The plot: the time of a step in each scene, and over the size of a cloth.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use pliant_benches::Row;
use plotters::coord::Shift;
use plotters::prelude::*;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Okabe and Ito's, which most colour-blind readers can tell apart.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(230, 159, 0),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(240, 228, 66),
];

const FONT: &str = "sans-serif";

/// One engine's times in ms, by one clock.
struct Series<'a> {
    label: String,
    times: Vec<(&'a Row, f64)>,
}

pub fn save(rows: &[Row], is_cloth: impl Fn(&str) -> bool, path: &Path) -> Result<()> {
    let page = SVGBackend::new(path, (1_200, 560)).into_drawing_area();
    page.fill(&WHITE)?;
    let caveat = match rows.iter().any(Row::is_software_gpu) {
        true => ". The GPU is imitated in software: this is not GPU performance",
        false => "",
    };
    let below = page.titled(&format!("Time of a step, lower is better{caveat}"), (FONT, 22))?;
    let (cloths, scenes): (Vec<_>, Vec<_>) = rows.iter().partition(|row| is_cloth(row.scene));
    let (left, right) = below.split_horizontally(600);
    if !scenes.is_empty() {
        by_scene(&left, &scenes)?;
    }
    if !cloths.is_empty() {
        by_size(&right, &cloths)?;
    }
    Ok(page.present()?)
}

fn by_scene(area: &Area, rows: &[&Row]) -> Result<()> {
    let mut names: Vec<_> = rows.iter().rev().map(|row| row.scene).collect();
    names.dedup();
    let series = series(rows);
    let mut chart = frame(area, 130)
        .build_cartesian_2d(time_axis(&series).log_scale(), -1..(names.len() + 4) as i32)?;
    let name = |&place: &i32| names.get(place as usize).unwrap_or(&"").to_string();
    let mut mesh = chart.configure_mesh();
    mesh.y_labels(names.len() + 6).y_label_formatter(&name).x_label_formatter(&plain);
    mesh.label_style((FONT, 15)).light_line_style(TRANSPARENT).x_desc("ms").draw()?;
    for (Series { label, times }, colour) in series.into_iter().zip(COLOURS) {
        let place = |row: &Row| names.iter().take_while(|&&name| name != row.scene).count() as i32;
        let dots = times.iter().map(|&(row, ms)| Circle::new((ms, place(row)), 5, colour.filled()));
        chart.draw_series(dots)?.label(label).legend(move |at| Circle::new(at, 5, colour.filled()));
    }
    let mut legend = chart.configure_series_labels();
    Ok(legend
        .position(SeriesLabelPosition::UpperRight)
        .label_font((FONT, 15))
        .background_style(WHITE)
        .draw()?)
}

fn by_size(area: &Area, rows: &[&Row]) -> Result<()> {
    let series = series(rows);
    let mut chart = frame(area, 70)
        .build_cartesian_2d((7e2..1.5e6).log_scale(), time_axis(&series).log_scale())?;
    let mut mesh = chart.configure_mesh();
    mesh.x_label_formatter(&plain).y_label_formatter(&plain).x_desc("vertices of cloth");
    mesh.label_style((FONT, 15)).light_line_style(TRANSPARENT).y_desc("ms").draw()?;
    for (Series { label, times }, colour) in series.into_iter().zip(COLOURS) {
        let points = times.iter().map(|&(row, ms)| (row.vertices as f64, ms));
        let line = LineSeries::new(points, colour.filled().stroke_width(2)).point_size(4);
        chart.draw_series(line)?.label(label).legend(move |at| Circle::new(at, 5, colour.filled()));
    }
    let mut legend = chart.configure_series_labels();
    Ok(legend
        .position(SeriesLabelPosition::UpperLeft)
        .label_font((FONT, 15))
        .background_style(WHITE)
        .draw()?)
}

fn frame<'a, 'b>(area: &'a Area<'b>, left: u32) -> ChartBuilder<'a, 'a, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.margin(20).x_label_area_size(45).y_label_area_size(left);
    builder
}

fn series<'a>(rows: &[&'a Row]) -> Vec<Series<'a>> {
    let mut all = Vec::<Series>::new();
    for &row in rows {
        let on_device =
            row.device_ms_per_step.filter(|&ms| ms > 0.0 && row.engine == crate::gpu::NAME);
        let on_device = on_device.map(|ms| (format!("{}, on device", row.label()), ms));
        for (label, ms) in [(row.label(), row.ms_per_step)].into_iter().chain(on_device) {
            match all.iter_mut().find(|series| series.label == label) {
                Some(series) => series.times.push((row, ms)),
                None => all.push(Series { label, times: vec![(row, ms)] }),
            }
        }
    }
    all
}

/// Whole powers of ten.
fn time_axis(series: &[Series]) -> Range<f64> {
    let powers = series.iter().flat_map(|series| &series.times).map(|(_, ms)| ms.log10());
    let (low, high) = (powers.clone().fold(f64::MAX, f64::min), powers.fold(f64::MIN, f64::max));
    10f64.powf(low.floor())..10f64.powf(high.floor() + 1.0)
}

fn plain(value: &f64) -> String {
    (*value as f32).to_string()
}
