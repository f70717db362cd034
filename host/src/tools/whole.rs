//! Reads whose whole output comes to the host, to be joined across pages or saved.

use base64::prelude::{BASE64_STANDARD, Engine};
use tablane_shared::calls::action::{Act, Click, Place};
use tablane_shared::calls::{DEFAULT_MAX_TOKENS, Download, Mode, Plan, ReadInput, ReadResult, ReadSpec};
use tablane_shared::error::{Effect, ErrorCode, ToolResult};
use tablane_shared::json::to_data;
use tablane_shared::reader::Content;
use tablane_shared::target::{Target, What};

use super::{Context, table};

const SAMPLE_ROWS: usize = 3;
const SAMPLE_TOKENS: usize = 170;
const MOST_DOWNLOAD_BYTES: u64 = 1 << 30;

pub async fn read(context: &Context, input: ReadInput) -> ToolResult<ReadResult> {
    let (spec, saving) = (input.spec.clone(), &context.server.saving);
    spec.save_to.iter().try_for_each(|path| saving.place_of(path).map(drop))?;
    let file_type = spec.file_type().unwrap_or_default();
    let mut browsers = context.browsers.clone();
    browsers.terms.wants_nodes = file_type == "json";
    let mut read = browsers.read(input.clone()).await?;
    if spec.next.is_some() {
        table::add_later_pages(context, input, &mut read).await;
    }
    let Some(path) = &spec.save_to else {
        table::show_some(&mut read, usize::MAX, spec.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS).saturating_sub(100));
        return Ok(read);
    };
    let base64 = read.base64.take().or_else(|| read.screenshot.as_mut()?.jpeg.take());
    let content = match (base64, &read.table) {
        (Some(base64), _) => {
            BASE64_STANDARD.decode(base64).map_err(|error| ErrorCode::BrowserError.because(error.to_string()))?
        }
        (None, Some(table)) => table::file_of(table, &file_type),
        _ if spec.mode == Mode::Download => download_by_click(context, &read, &spec).await?,
        _ if read.content.body.is_empty() && spec.query.is_none() => {
            let why = read.content.remark.unwrap_or_default();
            return Err(ErrorCode::Unsupported.because(format!("There is nothing to save. {why}")));
        }
        _ if file_type == "json" => {
            let content = Content { body: String::new(), ..read.content.clone() };
            format!("{:#}\n", to_data(&ReadResult { content, ..read.clone() })).into_bytes()
        }
        _ => format!("{}\n", read.content.body).into_bytes(),
    };
    read.saved = Some(saving.write(path, &content)?);
    let Content { barrier, remark, cursor, truncated, .. } = read.content;
    read.content = Content { barrier, remark, cursor, truncated, ..Content::default() };
    (read.messages, read.requests, read.elements) = (None, None, None);
    table::show_some(&mut read, SAMPLE_ROWS, SAMPLE_TOKENS);
    Ok(read)
}

/// For a control that is no link, such as an export button.
async fn download_by_click(context: &Context, read: &ReadResult, spec: &ReadSpec) -> ToolResult<Vec<u8>> {
    let target = spec.target.clone().or(spec.scope.as_ref().map(|scope| Target::of(What::Id(scope.node_id))));
    let target =
        target.ok_or_else(|| ErrorCode::InvalidArguments.because("download takes a scope, or a URL as its query."))?;
    let click = Act::Click { at: Place::Node(target), click: Click::PLAIN };
    let clicked = context.act(read.page.route(), Plan::one_step(&read.page, click)).await?;
    let failed =
        |code: ErrorCode, why: &str| code.because(format!("It was clicked, but {why}.")).with_effect(Effect::Done);
    match clicked.receipt.download {
        Some(Download { withheld: Some(true), .. }) => {
            Err(failed(ErrorCode::SiteNotGranted, "the file is from a site without a grant"))
        }
        Some(Download { path: Some(path), complete: true, .. }) => match std::fs::metadata(&path) {
            Ok(found) if found.len() > MOST_DOWNLOAD_BYTES => {
                Err(failed(ErrorCode::TooLarge, "the file has over 1 GiB").with_page(path))
            }
            _ => std::fs::read(&path)
                .map_err(|error| failed(ErrorCode::BrowserError, &format!("the file cannot be read: {error}"))),
        },
        Some(unfinished) => {
            Err(failed(ErrorCode::Timeout, "the download has not finished").with_page(unfinished.line()))
        }
        None => Err(failed(ErrorCode::NavigationFailed, "no download began")),
    }
}
