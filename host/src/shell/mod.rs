//! A shell's session: a process that keeps a browser from one command to the next, behind an owner-only socket.

pub mod keeper;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::setup::{Options, Surroundings};
use crate::system::home::{self, Home};
use crate::system::{socket, variables};
use crate::tools::Reply;

const STARTS_WITHIN: Duration = Duration::from_secs(15);

/// Every version must read this much, to tell that the other side is of another.
#[derive(Serialize, Deserialize)]
struct Letter {
    build: String,
    /// An [`Order`], or nothing to end the session.
    order: Option<Value>,
}

/// An [`Answer`], or nothing if the session has ended.
type Response = Option<Value>;
type Answer = Result<Printout, String>;

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub tool: String,
    pub arguments: Value,
    pub options: Options,
    pub surroundings: Surroundings,
    pub prints_data: bool,
    /// A script goes on in the tab that was used last.
    pub resumes: bool,
}

/// A reply as a command prints it.
#[derive(Serialize, Deserialize)]
pub struct Printout {
    pub text: String,
    pub data: Option<Value>,
    pub images: Vec<String>,
    pub has_failed: bool,
    pub warnings: Vec<String>,
}

impl Printout {
    pub fn of(reply: Reply, with_data: bool) -> Self {
        let (text, data) = (reply.text(), with_data.then(|| (reply.data)()));
        Self { text, data, has_failed: reply.error.is_some(), images: reply.images, warnings: Vec::new() }
    }
}

/// Tells one binary from another, also of the same version.
fn build() -> Result<String> {
    let file = variables::own_program()?.metadata()?;
    Ok(format!("{} {}", crate::VERSION, file.len()))
}

/// One for each name, and otherwise for each working folder.
pub fn key_of(name: Option<&str>, folder: &Path) -> String {
    home::digest(
        name.map_or(folder.as_os_str().as_encoded_bytes().to_vec(), |name| format!("name {name}").into_bytes()),
    )
}

/// `None` if no session is there.
async fn exchange(path: &Path, order: Option<Value>) -> Result<Option<Response>> {
    let Some((mut receiver, mut sender)) = socket::connect::<Response, Letter>(path).await? else { return Ok(None) };
    sender.send(Letter { build: build()?, order }).await?;
    receiver
        .receive()
        .await
        .map(Some)
        .context("the session ended during the command. Read the page before you repeat it")
}

pub async fn send(home: &Home, key: &str, order: &Order) -> Result<Printout> {
    home::private_folder(&home.sessions())?;
    let (path, order, began) = (socket::path_of(&home.sessions(), key), serde_json::to_value(order)?, Instant::now());
    let mut keeper: Option<std::process::Child> = None;
    loop {
        match exchange(&path, Some(order.clone())).await? {
            Some(Some(answer)) => return serde_json::from_value::<Answer>(answer)?.map_err(anyhow::Error::msg),
            Some(None) => {
                tracing::warn!("another build of tablane ran this session, so its browser and tabs were closed")
            }
            None => match keeper.as_mut().map(|keeper| keeper.try_wait()).transpose()? {
                Some(None) => {}
                Some(Some(status)) if !status.success() => {
                    bail!("the session did not start in {}", home.sessions().display())
                }
                // One that found another still ending has left.
                _ => keeper = Some(start(home, key)?),
            },
        }
        ensure!(began.elapsed() < STARTS_WITHIN, "the session did not start in time");
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

fn start(home: &Home, key: &str) -> Result<std::process::Child> {
    variables::idle_time()?;
    home::private_folder(home.data())?;
    let mut command = Command::new(variables::own_program()?);
    command
        .args([keeper::COMMAND, key])
        .current_dir(home.data())
        .envs(Home::chosen()?.map(|folder| (home::HOME_VARIABLE, folder)));
    // Whoever reads this command's output would wait for the session to let go of it.
    #[cfg(windows)]
    {
        use crate::system::platform::let_inherit;
        const DETACHED_IN_A_GROUP_OF_ITS_OWN: u32 = 0x208;
        let _ = (
            let_inherit(&std::io::stdin(), false),
            let_inherit(&std::io::stdout(), false),
            let_inherit(&std::io::stderr(), false),
        );
        std::os::windows::process::CommandExt::creation_flags(&mut command, DETACHED_IN_A_GROUP_OF_ITS_OWN);
    }
    Ok(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)
}

/// Ends one session, or all, and says how many there were.
pub async fn close(home: &Home, key: Option<&str>) -> Result<usize> {
    let paths: Vec<PathBuf> =
        key.map_or_else(|| socket::all_in(&home.sessions()), |key| vec![socket::path_of(&home.sessions(), key)]);
    let ended =
        futures::future::try_join_all(paths.iter().filter(|path| path.exists()).map(|path| exchange(path, None)))
            .await?;
    Ok(ended.into_iter().flatten().count())
}
