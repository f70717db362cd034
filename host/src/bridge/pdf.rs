//! Takes the text from a PDF, in a process of its own, so that no file can hang or end the bridge.

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use pdf_extract::{Document, Object, PlainTextOutput};
use tablane_shared::json::to_text;
use tablane_shared::pdf::Pdf;
use tablane_shared::text::words::collapsed;
use tokio::io::AsyncWriteExt;

use crate::system::output::say;
use crate::system::variables;

pub const COMMAND: &str = "pdf-text";
const EXTRACTS_WITHIN: Duration = Duration::from_secs(20);
const MOST_TEXT_BYTES: usize = 16 << 20;

pub async fn text_of(base64: String) -> Result<Pdf, String> {
    let extracting = async {
        let mut command = tokio::process::Command::new(variables::own_program()?);
        command.arg(COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
        let mut child = command.spawn()?;
        child.stdin.take().context("it has a pipe")?.write_all(&BASE64_STANDARD.decode(base64)?).await?;
        anyhow::Ok(serde_json::from_slice(&child.wait_with_output().await?.stdout)?)
    };
    match tokio::time::timeout(EXTRACTS_WITHIN, extracting).await {
        Ok(Ok(text)) => text,
        Ok(Err(_)) => Err("The PDF is broken, or too complex to read. A screenshot may show it.".to_owned()),
        Err(_) => {
            Err(format!("The PDF was given up after {} s, as too large or too complex.", EXTRACTS_WITHIN.as_secs()))
        }
    }
}

/// The other process: from standard input to standard output.
pub fn serve() -> Result<()> {
    // The second limit ends it even if the bridge has gone.
    #[cfg(unix)]
    for (resource, most) in [(rustix::process::Resource::Data, 2 << 30), (rustix::process::Resource::Cpu, 30)] {
        let _ =
            rustix::process::setrlimit(resource, rustix::process::Rlimit { current: Some(most), maximum: Some(most) });
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    Ok(say!("{}", to_text(&extract(&bytes)))?)
}

/// pdf-extract misreads a range of glyphs with one width, and then puts spaces between digits. It reads lists well.
fn spell_out_widths(object: &mut Object) {
    let Object::Dictionary(font) = object else { return };
    let (true, Ok(Object::Array(widths))) = (font.has(b"CIDSystemInfo"), font.get_mut(b"W")) else { return };
    let (mut lists, mut rest) = (Vec::new(), &widths[..]);
    while let [first, second, more @ ..] = rest {
        let range = first.as_i64().ok().zip(second.as_i64().ok()).zip(more.first());
        let list = |((first, last), width): ((i64, i64), &Object)| {
            Object::Array(vec![width.clone(); last.saturating_sub(first).clamp(0, 65_535) as usize + 1])
        };
        lists.extend([first.clone(), range.map_or(second.clone(), list)]);
        rest = &more[usize::from(range.is_some())..];
    }
    *widths = lists;
}

fn extract(bytes: &[u8]) -> Result<Pdf, &'static str> {
    const BROKEN: &str = "The PDF is broken.";
    if !bytes.windows(5).take(1024).any(|start| start == b"%PDF-") {
        return Err("The address gives no PDF when it is asked again: it is something else, or was good for one use.");
    }
    let is_locked = || bytes.windows(8).any(|word| word == b"/Encrypt");
    let unreadable = || if is_locked() { "The PDF is encrypted, and needs a password." } else { BROKEN };
    let mut document = Document::load_mem(bytes).map_err(|_| unreadable())?;
    if document.is_encrypted() {
        document.decrypt("").map_err(|_| unreadable())?;
    }
    document.objects.values_mut().for_each(spell_out_widths);
    let (mut pages, mut total) = (Vec::new(), 0);
    for number in document.get_pages().into_keys() {
        let mut text = String::new();
        let decode =
            AssertUnwindSafe(|| pdf_extract::output_doc_page(&document, &mut PlainTextOutput::new(&mut text), number));
        let is_decoded = matches!(catch_unwind(decode), Ok(Ok(())));
        total += text.len();
        if total > MOST_TEXT_BYTES {
            return Err("The PDF has over 16 MiB of text, which is the limit.");
        }
        pages.push(is_decoded.then(|| text.lines().map(collapsed).filter(|line| !line.is_empty()).collect()));
    }
    if pages.is_empty() { Err(unreadable()) } else { Ok(Pdf(pages)) }
}
