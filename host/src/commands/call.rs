//! `run`, `call` and `read`: one tool call from the command line. `close` ends the browser of the first two.

use std::io::IsTerminal;

use anyhow::{Context as _, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use tablane_shared::error::ErrorCode;
use tablane_shared::script::MOST_SCRIPT_BYTES;

use crate::setup::{self, BrowserOptions, Options, Surroundings, Toolset};
use crate::shell::{self, Order, Printout};
use crate::system::home::{self, Home};
use crate::system::output::say;
use crate::system::signals::told_to_stop;
use crate::tools::Context;

const AGENT: &str = "cli";

#[derive(Args)]
pub struct RunOptions {
    /// Steps, one a line; - reads standard input. `tablane run help` lists them
    #[arg(required = true)]
    script: Vec<String>,
    /// The browser to use [default: that of the last tab, or automation]
    #[arg(long, value_parser = ["live", "automation"], ignore_case = true)]
    lane: Option<String>,
    /// The tab to use [default: the last one]
    #[arg(long, value_name = "ID")]
    tab: Option<i64>,
    /// Which live browser to use, where several are connected
    #[arg(long, value_name = "ID")]
    client: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Options,
}

#[derive(Args)]
struct Output {
    /// The most tokens to print, 100 to 50000 [default: 2000]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Print the data, not the text
    #[arg(long)]
    json: bool,
}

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
    #[arg(long, default_value = "scene", ignore_case = true,
        value_parser = ["scene", "regions", "text", "screenshot", "console", "network", "request", "inspect", "table", "pdf"])]
    mode: String,
    /// Show only what matches these words
    #[arg(long)]
    query: Option<String>,
    /// Show only this part, such as main or form
    #[arg(long)]
    region: Option<String>,
    /// Save the whole read to a file
    #[arg(long, value_name = "FILE")]
    to: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    browser: BrowserOptions,
}

#[derive(Args)]
pub struct CloseOptions {
    /// The name that the commands were given [default: this folder's session]
    #[arg(long)]
    name: Option<String>,
    /// End every session
    #[arg(long, conflicts_with = "name")]
    all: bool,
}

pub async fn run(home: Home, options: RunOptions) -> Result<bool> {
    let RunOptions { script, lane, tab, client, output, server } = options;
    let script = match &script[..] {
        [dash] if dash == "-" => {
            let input = std::io::Read::take(std::io::stdin(), MOST_SCRIPT_BYTES as u64 + 4);
            std::io::read_to_string(input).context("standard input is not UTF-8 text of at most 1 MiB")?
        }
        lines => lines.join("\n"),
    };
    let arguments =
        json!({ "script": script, "lane": lane, "tabId": tab, "clientId": client, "maxTokens": output.max_tokens });
    print(&home, in_session(&home, server, "BrowserRun", arguments, (output.json, true)).await?)
}

pub async fn call(home: Home, options: CallOptions) -> Result<bool> {
    let printout = match serde_json::from_str(options.arguments.trim_start_matches('\u{feff}')) {
        Ok(arguments) => in_session(&home, options.server, &options.tool, arguments, (!options.text, false)).await?,
        Err(error) => Printout::of(
            ErrorCode::InvalidArguments.because(format!("The arguments are not JSON: {error}.")).into(),
            !options.text,
        ),
    };
    print(&home, printout)
}

async fn in_session(
    home: &Home,
    mut options: Options,
    tool: &str,
    arguments: Value,
    (prints_data, resumes): (bool, bool),
) -> Result<Printout> {
    let surroundings = Surroundings::current()?;
    let key = shell::key_of(options.name.as_deref(), &surroundings.folder);
    options.name.get_or_insert(AGENT.to_owned());
    options.tools = if resumes { vec![Toolset::Core] } else { Toolset::value_variants().to_vec() };
    shell::send(home, &key, &Order { tool: tool.to_owned(), arguments, options, surroundings, prints_data, resumes })
        .await
}

pub async fn close(home: &Home, CloseOptions { name, all }: CloseOptions) -> Result<bool> {
    let key = shell::key_of(name.as_deref(), &Surroundings::current()?.folder);
    match shell::close(home, (!all).then_some(&*key)).await? {
        0 => say!("No session was running."),
        1 => say!("Closed."),
        count => say!("Closed {count} sessions."),
    }?;
    Ok(true)
}

pub async fn read(home: Home, options: ReadOptions) -> Result<bool> {
    let ReadOptions { url, mode, query, region, to, output, browser } = options;
    let server = setup::server(home.clone(), Options::automation_only(AGENT, browser), output.json).await?;
    let (context, tools) = (Context::of(&server), server.tools.current());
    let mut arguments = json!({ "query": query, "region": region, "maxTokens": output.max_tokens });
    let reading = async {
        let (goto, read) = (tools.callable("BrowserGoto")?, tools.callable("BrowserRead")?);
        let Some(path) = to else {
            (arguments["url"], arguments["read"]) = (json!(url), json!(mode));
            return Ok(goto.call(context, arguments).await);
        };
        let opened = goto.call(context.clone(), json!({ "url": url })).await;
        (arguments["tabId"], arguments["mode"], arguments["saveTo"]) =
            ((opened.data)()["tabId"].take(), json!(mode), json!(path));
        anyhow::Ok(if opened.error.is_some() { opened } else { read.call(context, arguments).await })
    };
    let reply = tokio::select! {
        reply = reading => reply?,
        () = told_to_stop() => bail!("interrupted"),
    };
    server.browsers.end_automation().await;
    // A program gets a picture within the data.
    let with_data = output.json || (!reply.images.is_empty() && !std::io::stdout().is_terminal());
    let printout = Printout::of(reply, with_data);
    print(&home, Printout { data: printout.data.map(|data| data.get("read").cloned().unwrap_or(data)), ..printout })
}

fn print(home: &Home, Printout { text, data, images, has_failed, warnings }: Printout) -> Result<bool> {
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let save = |jpeg: &String| {
        let path = home.downloads().join(format!("screenshot-{}.jpg", home::digest(jpeg)));
        home::private_folder(&home.downloads())?;
        home::write_atomically(&path, &BASE64_STANDARD.decode(jpeg)?).map(|()| path)
    };
    if let Some(mut data) = data {
        let image = |jpeg: &String| match std::io::stdout().is_terminal() {
            true => save(jpeg).map(|path| json!({ "mimeType": "image/jpeg", "path": path })),
            false => Ok(json!({ "mimeType": "image/jpeg", "data": jpeg })),
        };
        if !images.is_empty() {
            data["images"] = images.iter().map(image).collect::<Result<_>>()?;
        }
        say!("{data}")?;
    } else {
        say!("{text}")?;
        for jpeg in &images {
            say!("The screenshot is in {}", save(jpeg)?.display())?;
        }
    }
    Ok(!has_failed)
}
