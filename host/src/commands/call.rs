//! `call` and `read`: one tool call from the command line.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use tablane_shared::error::ErrorCode;

use crate::setup::{self, BrowserOptions, Options, Toolset};
use crate::system::home::Home;
use crate::system::output::say;
use crate::system::signals::told_to_stop;
use crate::tools::{Context, Reply};

const AGENT: &str = "cli";

#[derive(Args)]
pub struct CallOptions {
    tool: String,
    /// The arguments, as one JSON object
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// Print the text that a model would get
    #[arg(long)]
    text: bool,
    #[command(flatten)]
    server: Options,
}

#[derive(Args)]
pub struct ReadOptions {
    url: String,
    #[arg(long, default_value = "scene", value_parser = ["scene", "regions", "text", "screenshot", "console", "network"], ignore_case = true)]
    mode: String,
    /// Show only what matches these words
    #[arg(long)]
    query: Option<String>,
    /// Show only this part, such as main or form
    #[arg(long)]
    region: Option<String>,
    /// The most tokens to print, 100 to 50000 [default: 2000]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Print the data, not the text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    browser: BrowserOptions,
}

pub async fn call(home: Home, mut options: CallOptions) -> Result<bool> {
    options.server.name.get_or_insert(AGENT.to_owned());
    options.server.tools = Toolset::value_variants().to_vec();
    let reply = match serde_json::from_str(options.arguments.trim_start_matches('\u{feff}')) {
        Ok(arguments) => run(home, options.server, &options.tool, arguments, true).await?,
        Err(error) => ErrorCode::InvalidArguments.because(format!("The arguments are not JSON: {error}.")).into(),
    };
    print(&reply, (!options.text).then(|| (reply.data)()))
}

pub async fn read(home: Home, options: ReadOptions) -> Result<bool> {
    let arguments = json!({ "url": options.url, "read": options.mode.to_lowercase(), "query": options.query, "region": options.region, "maxTokens": options.max_tokens });
    let reply =
        run(home, Options::automation_only(AGENT, options.browser), "BrowserGoto", arguments, options.json).await?;
    let read_alone = |data: Value| data.get("read").cloned().unwrap_or(data);
    // A picture has no other way onto standard output.
    print(&reply, (options.json || !reply.images.is_empty()).then(|| read_alone((reply.data)())))
}

async fn run(home: Home, options: Options, tool: &str, arguments: Value, prints_data: bool) -> Result<Reply> {
    let server = setup::server(home, options, prints_data)?;
    let tools = server.tools.current();
    let tool = match tools.callable(tool) {
        Ok(tool) => tool,
        Err(error) => return Ok(error.into()),
    };
    tokio::select! {
        reply = tool.call(Context::of(&server), arguments) => Ok(reply),
        () = told_to_stop() => bail!("interrupted"),
    }
}

fn print(reply: &Reply, data: Option<Value>) -> Result<bool> {
    match data {
        Some(mut data) => {
            if !reply.images.is_empty() {
                data["images"] =
                    reply.images.iter().map(|jpeg| json!({ "mimeType": "image/jpeg", "data": jpeg })).collect();
            }
            say!("{data}")?;
        }
        None => say!("{}", reply.text())?,
    }
    Ok(reply.error.is_none())
}
