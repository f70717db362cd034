//! Takes the TOML and the description out of a `SKILL.md`.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use serde::Deserialize;

pub struct Source {
    pub toml: String,
    /// The line of the file on which the TOML begins.
    pub first_line: usize,
    pub summary: Option<String>,
}

/// Other keys belong to other readers of skill files.
#[derive(Deserialize)]
struct FrontMatter {
    description: String,
}

pub fn line_breaks_before(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

/// The error is a line and a cause.
pub fn of_skill(markdown: &str) -> Result<Source, (usize, String)> {
    let (mut front_matter, mut fences) = (Vec::new(), Vec::new());
    let mut events = Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let blocks = match event {
            Event::Start(Tag::MetadataBlock(_)) => &mut front_matter,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info)))
                if info.to_lowercase().split_whitespace().eq(["toml", "composition"]) =>
            {
                &mut fences
            }
            _ => continue,
        };
        let texts = events
            .by_ref()
            .map_while(|(event, _)| if let Event::Text(text) = event { Some(text.into_string()) } else { None });
        blocks.push((range.start, texts.collect::<String>()));
    }
    let line_at = |offset| line_breaks_before(markdown, offset) + 1;
    let (start, yaml) =
        front_matter.first().ok_or((1, "there is no front matter: a description between two --- lines".to_owned()))?;
    let FrontMatter { description } = serde_yaml_ng::from_str(yaml).map_err(|error| {
        (line_at(*start) + error.location().map_or(0, |location| location.line()), format!("front matter: {error}"))
    })?;
    match fences.as_slice() {
        [(start, toml)] => {
            Ok(Source { toml: toml.clone(), first_line: line_at(*start) + 1, summary: Some(description) })
        }
        [] => Err((1, "there is no ```toml composition fence".to_owned())),
        [_, (start, _), ..] => Err((line_at(*start), "a second ```toml composition fence; a file has one".to_owned())),
    }
}
