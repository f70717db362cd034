//! The pixels of a screenshot.

use crate::Image;

/// JPEG moves a flat colour by a few steps.
const TOLERANCE: u8 = 40;

pub struct Picture {
    pub width: usize,
    pub height: usize,
    rgb: Vec<u8>,
}

impl Picture {
    pub fn of(image: &Image) -> Self {
        assert_eq!(image.mime_type, "image/jpeg");
        let mut decoder = zune_jpeg::JpegDecoder::new(std::io::Cursor::new(&image.bytes));
        let rgb = decoder.decode().unwrap();
        let (width, height) = decoder.dimensions().unwrap();
        Self { width, height, rgb }
    }

    #[track_caller]
    pub fn assert_colour(&self, x: usize, y: usize, expected: [u8; 3]) {
        let found = &self.rgb[(y * self.width + x) * 3..][..3];
        let is_near = found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= TOLERANCE);
        assert!(is_near, "the pixel at {x},{y} is {found:?}, not {expected:?}");
    }
}
