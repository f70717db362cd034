//! Computed CSS colours: parsing, blending, and whether two can be told apart.

use color::{Srgb, parse_color};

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

    pub fn parse(css: &str) -> Option<Self> {
        let [red, green, blue, alpha] = parse_color(css).ok()?.to_alpha_color::<Srgb>().components;
        Some(Self { channels: [red, green, blue].map(|channel| channel.clamp(0.0, 1.0)), alpha })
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
