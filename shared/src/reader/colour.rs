//! Computed CSS colours: parsing, blending, and whether two can be told apart.

use super::dom::numbers_in;

/// Channels and alpha from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour {
    channels: [f32; 3],
    pub alpha: f32,
}

impl Colour {
    pub const WHITE: Self = Self::grey(1.0, 1.0);
    pub const BLACK: Self = Self::grey(0.0, 1.0);
    pub const DARK_CANVAS: Self = Self::grey(0.07, 1.0);

    const fn grey(level: f32, alpha: f32) -> Self {
        Self { channels: [level; 3], alpha }
    }

    /// Outside sRGB only greys and fully transparent colours are understood.
    pub fn parse(css: &str) -> Option<Self> {
        let (space, arguments) = css.split_once('(')?;
        let mut numbers = numbers_in(arguments.trim_start_matches("display-p3"));
        let [a, b, c] = [numbers.next()?, numbers.next()?, numbers.next().unwrap_or(0.0)];
        let alpha = numbers.next().unwrap_or(1.0);
        match space {
            "rgb" | "rgba" => Some(Self { channels: [a, b, c].map(|channel| channel / 255.0), alpha }),
            "color" => Some(Self { channels: [a, b, c], alpha }),
            "oklch" | "oklab" if b == 0.0 && (c == 0.0 || space == "oklch") => Some(Self::grey(a.powf(1.3), alpha)),
            "lch" | "lab" if b == 0.0 && (c == 0.0 || space == "lch") => Some(Self::grey(a / 100.0, alpha)),
            _ => (alpha == 0.0).then_some(Self::grey(0.0, 0.0)),
        }
    }

    /// This colour painted on an opaque one.
    pub fn over(self, below: Self) -> Self {
        let blend = |i: usize| self.channels[i] * self.alpha + below.channels[i] * (1.0 - self.alpha);
        Self { channels: [blend(0), blend(1), blend(2)], alpha: 1.0 }
    }

    /// Whether text of this colour can be made out on an opaque background.
    pub fn shows_on(self, background: Self) -> bool {
        const LEAST_DIFFERENCE: f32 = 0.05;
        let painted = self.over(background);
        painted.channels.iter().zip(background.channels).any(|(ink, paper)| (ink - paper).abs() > LEAST_DIFFERENCE)
    }
}
