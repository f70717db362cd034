//! The device, place and preferences that a tab pretends to have.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub const WINDOW_SIDES: RangeInclusive<u32> = 200..=7680;
const PHONE_SIZE: (u32, u32) = (390, 844);

/// What is absent stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Emulation {
    /// All earlier settings are dropped first.
    pub resets: bool,
    pub size: Option<(u32, u32)>,
    pub phone: Option<bool>,
    pub dark: Option<bool>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub place: Option<(f64, f64)>,
    pub offline: Option<bool>,
}

impl Emulation {
    pub fn merged(self, later: Self) -> Self {
        let earlier = if later.resets { Self::default() } else { self };
        let device_size = later.phone.map_or(earlier.size, |is_phone| is_phone.then_some(PHONE_SIZE));
        Self {
            resets: false,
            size: later.size.or(device_size),
            phone: later.phone.or(earlier.phone),
            dark: later.dark.or(earlier.dark),
            locale: later.locale.or(earlier.locale),
            timezone: later.timezone.or(earlier.timezone),
            place: later.place.or(earlier.place),
            offline: later.offline.or(earlier.offline),
        }
    }

    /// As the words of an `emulate` step.
    pub fn words(&self) -> Vec<String> {
        let either =
            |setting: Option<bool>, on: &str, off: &str| setting.map(|is_on| if is_on { on } else { off }.to_owned());
        let words = [
            self.resets.then(|| "reset".to_owned()),
            either(self.phone, "phone", "desktop"),
            self.size.map(|(width, height)| format!("{width}x{height}")),
            either(self.dark, "dark", "light"),
            self.locale.as_ref().map(|locale| format!("locale {locale}")),
            self.timezone.as_ref().map(|zone| format!("timezone {zone}")),
            self.place.map(|(latitude, longitude)| format!("at {latitude},{longitude}")),
            either(self.offline, "offline", "online"),
        ];
        words.into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_settings_join_earlier_ones_until_a_reset() {
        let phone = Emulation::default().merged(Emulation { phone: Some(true), ..Emulation::default() });
        let dark = Emulation { dark: Some(true), ..Emulation::default() };
        assert_eq!(phone.clone().merged(dark.clone()).words(), ["phone", "390x844", "dark"]);
        assert_eq!(phone.merged(Emulation { resets: true, ..dark }).words(), ["dark"]);
    }
}
