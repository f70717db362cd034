//! The words of an `emulate` step.

use crate::emulation::{Emulation, WINDOW_SIDES};

pub fn emulation(mut words: impl Iterator<Item = String>) -> Result<Emulation, String> {
    let mut settings = Emulation::default();
    let is_name = |name: &String| {
        (2..64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_/+".contains(c))
    };
    while let Some(word) = words.next() {
        match word.to_lowercase().as_str() {
            "reset" => settings = Emulation { resets: true, ..Emulation::default() },
            device @ ("phone" | "mobile" | "desktop") => settings.phone = Some(device != "desktop"),
            scheme @ ("dark" | "light") => settings.dark = Some(scheme == "dark"),
            state @ ("offline" | "online") => settings.offline = Some(state == "offline"),
            "locale" => {
                settings.locale =
                    Some(words.next().filter(is_name).ok_or("a locale is written as de-DE")?.replace('_', "-"))
            }
            "timezone" => {
                settings.timezone = Some(words.next().filter(is_name).ok_or("a time zone is written as Europe/Oslo")?)
            }
            "at" => {
                let mut written = words.next().unwrap_or_default();
                written.extend(written.ends_with(',').then(|| words.next()).flatten());
                let is_on_earth =
                    |(latitude, longitude): &(f64, f64)| latitude.abs() <= 90.0 && longitude.abs() <= 180.0;
                settings.place =
                    Some(pair(&written, ',').filter(is_on_earth).ok_or("a place is written as 52.52,13.40")?);
            }
            other => {
                let (width, height) = pair(&other.replace('×', "x"), 'x').ok_or("there is no such setting")?;
                if !WINDOW_SIDES.contains(&width) || !WINDOW_SIDES.contains(&height) {
                    return Err(format!("a side has {} to {} pixels", WINDOW_SIDES.start(), WINDOW_SIDES.end()));
                }
                settings.size = Some((width, height));
            }
        }
    }
    Ok(settings)
}

fn pair<T: std::str::FromStr>(text: &str, between: char) -> Option<(T, T)> {
    let (first, second) = text.split_once(between)?;
    first.trim().parse().ok().zip(second.trim().parse().ok())
}
