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

    /// CIE Lab is understood only for greys, and every `color()` space is taken for sRGB.
    pub fn parse(css: &str) -> Option<Self> {
        let (space, arguments) = css.split_once('(')?;
        let mut numbers = numbers_in(arguments.trim_start_matches("display-p3"));
        let [a, b, c] = [numbers.next()?, numbers.next()?, numbers.next().unwrap_or(0.0)];
        let alpha = numbers.next().unwrap_or(1.0);
        let channels = match space {
            "rgb" | "rgba" => [a, b, c].map(|channel| channel / 255.0),
            "color" => [a, b, c],
            "oklab" => from_oklab(a, b, c),
            "oklch" => from_oklab(a, b * c.to_radians().cos(), b * c.to_radians().sin()),
            "lch" | "lab" if b == 0.0 && (c == 0.0 || space == "lch") => [a / 100.0; 3],
            _ if alpha == 0.0 => [0.0; 3],
            _ => return None,
        };
        Some(Self { channels, alpha })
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

/// The conversion of CSS Color 4, to the precision that a comparison needs.
fn from_oklab(lightness: f32, a: f32, b: f32) -> [f32; 3] {
    let cones = [[0.3963, 0.2158], [-0.1056, -0.0639], [-0.0895, -1.2915]];
    let [long, medium, short] = cones.map(|[by_a, by_b]| (lightness + by_a * a + by_b * b).powi(3));
    let primaries = [[4.0767, -3.3077, 0.2310], [-1.2684, 2.6098, -0.3413], [-0.0042, -0.7034, 1.7076]];
    primaries.map(|[l, m, s]: [f32; 3]| (l * long + m * medium + s * short).clamp(0.0, 1.0).powf(1.0 / 2.2))
}
