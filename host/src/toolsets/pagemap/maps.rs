//! The tools that look: one map, many at once, and a screenshot.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tablane_shared::calls::render::{Render, Text};
use tablane_shared::calls::{GotoInput, LEAST_MAX_TOKENS, MOST_MAX_TOKENS, MapResult, Mode, ReadResult, ReadSpec};
use tablane_shared::error::{ToolError, ToolResult};
use tablane_shared::pagemap::{MapOptions, TaskHint, Wish};
use tablane_shared::text::markers::escape_line;
use tokio::sync::mpsc;

use super::{invalid, require_web_url, tabs};
use crate::system::locks::Locked;
use crate::tools::{Context, Output};
use crate::toolsets::TabAddress;

const MOST_URLS: usize = 10;
const MOST_AT_ONCE: i64 = 5;
/// About the processor time that a new tab takes. One that is open by then maps the next page for less.
const OPENING: Duration = Duration::from_millis(400);
const CACHED_MAPS: usize = 20;
const CACHED_FOR: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum DetailLevel {
    #[default]
    Compact,
    Standard,
    Verbose,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct MapInput {
    /// http(s). Omit for the current page
    url: Option<String>,
    /// What to favour: links, text and specs, buying, fields, or a balance
    task_hint: Option<TaskHint>,
    /// About 1500 (the default), 3000 or 12000 tokens of content
    detail_level: Option<DetailLevel>,
    /// Overrides detail_level; held to 100..50000
    max_content_tokens: Option<i64>,
    /// Picks the best-matching product
    target_product: Option<String>,
    target_brand: Option<String>,
    target_max_price: Option<f64>,
}

impl MapInput {
    fn options(self, with_refs: bool) -> MapOptions {
        let by_level = match self.detail_level.unwrap_or_default() {
            DetailLevel::Compact => 1500,
            DetailLevel::Standard => 3000,
            DetailLevel::Verbose => 12_000,
        };
        MapOptions {
            content_tokens: self
                .max_content_tokens
                .unwrap_or(by_level)
                .clamp(LEAST_MAX_TOKENS as i64, MOST_MAX_TOKENS as i64) as usize,
            hint: self.task_hint,
            wish: Wish { product: self.target_product, brand: self.target_brand, max_price: self.target_max_price },
            with_refs,
        }
    }
}

pub async fn get_page_map(context: Context, mut input: MapInput) -> ToolResult<MapResult> {
    if input.target_max_price.is_some_and(|price| price < 0.0) {
        return invalid("target_max_price cannot be negative.");
    }
    let tab = match input.url.take() {
        Some(url) => {
            require_web_url(&url)?;
            context.current_tab().inspect(|tab| context.expire_refs(*tab));
            TabAddress::of(&context.open_in_current_tab(url).await?.page)
        }
        None => tabs::current(&context).await?,
    };
    let map = context.browsers.map(tab.route, tab.id, input.options(true)).await?;
    context.memory().mapped.locked().insert(tab.id, map.page.document_id.clone());
    Ok(map)
}

#[derive(Deserialize, JsonSchema)]
pub struct ScreenshotInput {
    #[serde(default)]
    full_page: bool,
    /// Continues a long page
    cursor: Option<String>,
}

pub async fn take_screenshot(
    context: Context,
    ScreenshotInput { full_page, cursor }: ScreenshotInput,
) -> ToolResult<ReadResult> {
    let tab = tabs::current(&context).await?;
    let spec = ReadSpec { mode: Mode::Screenshot, full_page, cursor, ..ReadSpec::default() };
    context.read(tab, spec).await
}

/// The latest maps of batches, the most recently used first. They hold no refs, and any action empties it.
#[derive(Default)]
pub struct Cache(VecDeque<(String, Instant, MapResult)>);

impl Cache {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn get(&mut self, url: &str) -> Option<(Duration, MapResult)> {
        self.0.retain(|(_, made, _)| made.elapsed() < CACHED_FOR);
        let entry = self.0.remove(self.0.iter().position(|(own, ..)| own == url)?)?;
        self.0.push_front(entry.clone());
        Some((entry.1.elapsed(), entry.2))
    }

    fn put(&mut self, url: &str, map: &MapResult) {
        self.0.push_front((url.to_owned(), Instant::now(), map.clone()));
        self.0.truncate(CACHED_MAPS);
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct BatchInput {
    #[schemars(length(min = 1, max = MOST_URLS))]
    urls: Vec<String>,
    /// Default and most: 5
    max_concurrency: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Batch {
    results: Vec<Entry>,
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    url: String,
    page_map: Option<MapResult>,
    /// The age of a map that came from the cache.
    cached_seconds_ago: Option<u64>,
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    error: Option<ToolError>,
}

impl Output for Batch {}

impl Render for Batch {
    fn render(&self, budget: usize) -> Text {
        let failed = self.results.iter().filter(|entry| entry.error.is_some()).count();
        let mut text = Text::plain(format!(
            "{} mapped, {failed} failed. To act on one, open it with get_page_map.",
            self.results.len() - failed
        ));
        for (number, entry) in (1..).zip(&self.results) {
            let own = entry
                .page_map
                .as_ref()
                .map(|map| map.render(budget))
                .or(entry.error.as_ref().map(|error| error.render(budget)))
                .unwrap_or_default();
            let age = entry.cached_seconds_ago.map_or_default(|seconds| format!(" (as it was {seconds} s ago)"));
            text.page.push(format!("=== {number}. {}{age}", escape_line(&entry.url)));
            text.page.extend([own.head, own.page, own.tail].concat());
        }
        text
    }
}

pub async fn batch_get_page_map(
    context: Context,
    BatchInput { urls, max_concurrency }: BatchInput,
) -> ToolResult<Batch> {
    let (total, at_once) = (urls.len(), max_concurrency.unwrap_or(MOST_AT_ONCE).clamp(1, MOST_AT_ONCE) as u32);
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    let waiting = Arc::new(Mutex::new(urls.into_iter().enumerate()));
    let ((done, mut finished), mut results) = (mpsc::unbounded_channel(), Vec::new());
    for (turn, done) in (0..at_once).zip(std::iter::repeat(done)) {
        let (context, waiting) = (context.clone(), waiting.clone());
        // A task of its own closes its tab even if the call is cancelled.
        tokio::spawn(async move {
            tokio::time::sleep(OPENING * turn / cores).await;
            let mut tab = None;
            let next = || waiting.locked().next().filter(|_| !done.is_closed());
            let mut taken = next();
            while let Some((index, url)) = taken {
                let entry = entry(&context, &mut tab, url).await;
                taken = next();
                // A move to another fragment would not load the page afresh.
                let goes_on = entry.error.is_none() && taken.as_ref().is_some_and(|(_, url)| !url.contains('#'));
                if let Some(tab) = tab.take_if(|_| !goes_on) {
                    let _ = context.close(tab).await;
                }
                let _ = done.send((index, entry));
            }
        });
    }
    while results.len() < total {
        results.push(finished.recv().await.expect("a map does not panic"));
        if let Some(report) = &context.progress {
            report(results.len(), total).await;
        }
    }
    results.sort_by_key(|(index, _)| *index);
    Ok(Batch { results: results.into_iter().map(|(_, entry)| entry).collect() })
}

async fn entry(context: &Context, tab: &mut Option<TabAddress>, url: String) -> Entry {
    // On the live lane a grant can be taken back at any time, and only the browser can tell.
    let may_cache = context.browsers.default_lane() == tablane_shared::ids::Lane::Automation;
    let cached = context.memory().cache.locked().get(&url);
    let (age, outcome) = match cached {
        Some((age, map)) => (Some(age.as_secs()), Ok(map)),
        None => (None, map_in_own_tab(context, tab, &url).await),
    };
    if let (Ok(map), None, true) = (&outcome, age, may_cache)
        && map.loading.is_none()
        && map.map.barrier.is_none()
    {
        context.memory().cache.locked().put(&url, map);
    }
    Entry {
        url,
        cached_seconds_ago: age,
        error: outcome.as_ref().err().map(|error| ToolError { retry: None, ..error.clone() }),
        page_map: outcome.ok(),
    }
}

async fn map_in_own_tab(context: &Context, own: &mut Option<TabAddress>, url: &str) -> ToolResult<MapResult> {
    require_web_url(url)?;
    let input = GotoInput { url: Some(url.to_owned()), ..GotoInput::default() };
    let opened = match *own {
        Some(tab) => context.goto(Some(tab), input).await?,
        None => context.open_or_leave_nothing(input).await?,
    };
    let tab = own.insert(TabAddress::of(&opened.page));
    context.browsers.map(tab.route, tab.id, MapInput::default().options(false)).await
}
