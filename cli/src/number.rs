//! Numbers on the command line and in reports.

/// A finite number above 0.
pub fn positive(text: &str) -> Result<f32, String> {
    parse(text, "a finite number above 0", f32::MIN_POSITIVE, f32::MAX)
}

pub fn non_negative(text: &str) -> Result<f32, String> {
    parse(text, "a finite number, 0 or more", 0.0, f32::MAX)
}

pub fn poissons_ratio(text: &str) -> Result<f32, String> {
    parse(text, "a number from 0 to 0.499", 0.0, 0.499)
}

/// The range keeps both a body's detail and its drop within the digits of an `f32`.
pub fn size(text: &str) -> Result<f32, String> {
    parse(text, "a number of metres from 0.001 to 1000", 1e-3, 1e3)
}

fn parse(text: &str, expected: &str, least: f32, most: f32) -> Result<f32, String> {
    let value = text.parse().ok().filter(|value| (least..=most).contains(value));
    value.ok_or_else(|| format!("expected {expected}"))
}

/// `value` to so many significant `digits`.
pub fn significant(value: f64, digits: usize) -> String {
    let value = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    let is_plain = value == 0.0 || (1e-4..1e9).contains(&value.abs());
    if is_plain { value.to_string() } else { format!("{value:e}") }
}

/// Such as "1 frame" and "2 frames".
pub fn counted(count: usize, [one, many]: [&str; 2]) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
