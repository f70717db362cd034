//! Reads whose content is a file: a PDF's text, a download, and a print of the page.

use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tablane_shared::calls::ReadSpec;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::pdf::{MOST_PDF_BYTES, Pdf};
use tablane_shared::probe::commands::{DescribePage, ReadBlob};
use tablane_shared::reader::{FrameKey, ReadOptions};
use tablane_shared::target::Purpose;
use tablane_shared::urls;
use tablane_shared::wire::{Question, Verdict};
use url::Url;

use crate::browser::fetch;
use crate::browser::time::Deadline;
use crate::context::call::Call;
use crate::context::{access, host, secrets};
use crate::page::look::Look;
use crate::tabs::Tab;
use crate::tabs::capture::Captured;
use crate::tabs::debugger::Debugger;

const MOST_FILE_BYTES: usize = MOST_PDF_BYTES;
const MOST_FRAMED_PDFS: usize = 5;
/// The host gives up sooner.
const EXTRACTS_WITHIN_MS: u32 = 40_000;

/// What a granted site has at a URL, also after redirects.
pub async fn fetch_granted(call: &Call, url: &str, deadline: Deadline) -> ToolResult<Vec<u8>> {
    let require = async |url: &str| {
        if url.starts_with("data:") { Ok(()) } else { access::require(call, url, Access::Read).await }
    };
    let failed = |why: &str| ErrorCode::NavigationFailed.because(format!("The file did not come: {why}."));
    let fetching = async {
        require(url).await?;
        let response = fetch::get(url).await.map_err(|_| failed("the request failed"))?;
        require(&response.url()).await?;
        if response.status() >= 400 {
            return Err(failed(&format!("the server answered {}", response.status())));
        }
        response.bytes(MOST_FILE_BYTES).await.map_err(|_| failed("it broke off"))?.ok_or_else(too_large)
    };
    deadline.race(fetching).await.unwrap_or_else(|| Err(failed("it took too long")))
}

fn too_large() -> tablane_shared::error::ToolError {
    ErrorCode::TooLarge.because(format!("The file has over {} MiB, which is the limit.", MOST_FILE_BYTES >> 20))
}

/// As base64. `frame` is the one that names the URL.
async fn content_of(call: &Call, look: &Look, frame: Option<FrameKey>, url: &str) -> ToolResult<String> {
    match frame.and_then(|frame| look.document.frame(frame)).filter(|_| url.starts_with("blob:")) {
        Some(frame) => {
            frame.probe.call(ReadBlob { url: url.to_owned(), most: MOST_FILE_BYTES }).await?.ok_or_else(too_large)
        }
        None => Ok(BASE64_STANDARD.encode(fetch_granted(call, url, Deadline::after(call.navigation_ms)).await?)),
    }
}

/// The PDF that the tab shows, or those in its frames.
pub fn pdfs_of(tab: &Tab, look: &Look) -> Vec<(Option<FrameKey>, String)> {
    if look.shows_a_pdf() {
        return vec![(None, look.top.url.clone())];
    }
    let may_be_one = |url: &str| {
        let was_one = tab
            .state()
            .network
            .entries
            .iter()
            .any(|entry| entry.is_a_pdf() && urls::same_but_for_fragment(&entry.request.url, url));
        was_one
            || url.starts_with("blob:")
            || url.starts_with("data:application/pdf")
            || Url::parse(url).is_ok_and(|url| url.path().to_lowercase().ends_with(".pdf"))
    };
    let framed = look.snapshot().map_or_default(|page| page.framed_pdfs(may_be_one));
    framed.into_iter().take(MOST_FRAMED_PDFS).map(|(frame, url)| (Some(frame), url)).collect()
}

async fn text_of(call: &Call, look: &Look, frame: Option<FrameKey>, url: &str) -> Rc<Result<Pdf, String>> {
    if let Some(known) = look.document.pdfs.borrow().get(url) {
        return known.clone();
    }
    let base64 = match content_of(call, look, frame, url).await {
        Ok(base64) => base64,
        Err(error) => return Rc::new(Err(format!("The PDF cannot be read. {}", error.message))),
    };
    let Some(Verdict::Pdf(text)) = host::ask(Question::Pdf(base64), Deadline::after(EXTRACTS_WITHIN_MS)).await else {
        return Rc::new(Err("The PDF was not read in time.".to_owned()));
    };
    look.document.pdfs.borrow_mut().entry(url.to_owned()).or_insert(Rc::new(text)).clone()
}

/// The escaped lines of a tab's PDFs, and what must be said about them.
pub async fn pdf_lines(call: &Call, tab: &Tab, look: &Look, query: Option<&str>) -> (Vec<String>, Option<String>) {
    let (mut lines, mut remarks) = (Vec::new(), Vec::new());
    for (frame, url) in pdfs_of(tab, look) {
        match &*text_of(call, look, frame, &url).await {
            Ok(pdf) => {
                let own = query.map_or_else(|| pdf.lines(), |query| pdf.matches(query));
                lines.extend((frame.is_some() && !own.is_empty()).then(|| "# PDF in a frame".to_owned()));
                remarks.extend(
                    (own.is_empty() && frame.is_none()).then(|| "No line of the PDF holds every word.".to_owned()),
                );
                lines.extend(own);
                remarks.extend(pdf.gaps());
            }
            Err(why) => remarks.push(why.clone()),
        }
    }
    (lines, remarks.into_iter().reduce(|all, more| format!("{all} {more}")))
}

/// The file at the read's URL or link, or else the one that the tab shows. `None` for an element that is no link.
pub async fn download(call: &Call, look: &Look, spec: &ReadSpec, options: &ReadOptions) -> ToolResult<Option<String>> {
    let subjects = look
        .snapshot()
        .and_then(|page| Some((page, look.document.reader.borrow_mut().subjects(page, options, Purpose::Click)?)));
    let (frame, url) = match (subjects, &spec.query) {
        (Some((page, nodes)), _) => {
            match nodes.first().and_then(|&node| page.link_around(node)).filter(|_| nodes.len() == 1) {
                Some((frame, url)) => (Some(frame), url),
                None => return Ok(None),
            }
        }
        (None, Some(url)) => {
            let whole = urls::resolved(Url::parse(&look.top.url).ok().as_ref(), url);
            (None, urls::openable(&whole)?.into())
        }
        (None, None) => (None, look.top.url.clone()),
    };
    content_of(call, look, frame, &url).await.map(Some)
}

/// The page as a base64 PDF.
pub async fn print(call: &Call, tab: &Rc<Tab>, look: &Look) -> ToolResult<String> {
    if look.shows_a_pdf() {
        return content_of(call, look, None, &look.top.url).await;
    }
    let unsupported = |why: &str| ErrorCode::Unsupported.because(why);
    let (page, top) =
        look.snapshot().zip(look.document.top_frame()).ok_or_else(|| unsupported("There is no page to print."))?;
    if page.holds_something_private(&secrets::concerning(Some(tab.id), Some(&urls::origin_only(&look.top.url)))) {
        return Err(unsupported("A print would show a secret, or a frame without a grant. A screenshot blanks those."));
    }
    let debugger = Debugger::attach(tab)
        .await
        .ok_or_else(|| unsupported("Only Chromium can print a page, where its debugger can attach."))?;
    let printing =
        debugger.call::<Captured>("Page.printToPDF", json!({ "printBackground": true, "preferCSSPageSize": true }));
    let printed = tab.unless_blocked(async { Ok(printing.await?) }).await?;
    // It fails if the page has been left meanwhile, perhaps for a site without a grant.
    top.probe.run(DescribePage {}).await?;
    if printed.data.len() / 4 * 3 > MOST_FILE_BYTES { Err(too_large()) } else { Ok(printed.data) }
}
