//! The process of a session. It ends when it is told to, has been idle for long, or has lost its socket.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::json;
use tokio::sync::Mutex;

use super::{Answer, Letter, Order, Printout, Response};
use crate::browsers::automation::Launch;
use crate::setup::{self, Lasting};
use crate::system::home::{self, Home};
use crate::system::signals::told_to_stop;
use crate::system::socket::{Door, Receiver, Sender};
use crate::system::variables;
use crate::tools::Context;

pub const COMMAND: &str = "keep-session";
const CHECKS_EVERY: Duration = Duration::from_secs(1);

struct Keeper {
    home: Home,
    build: String,
    lasting: Mutex<Option<Lasting>>,
}

pub async fn run(home: Home, key: &str) -> Result<()> {
    // The terminal that began it may close.
    #[cfg(unix)]
    let _ = rustix::process::setsid();
    let lock = home::private_file().open(home.sessions().join(key).with_extension("lock"))?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    let (door, idle) = (Door::open(&home.sessions(), key)?, variables::idle_time()?);
    let keeper = Keeper { home, build: super::build()?, lasting: Mutex::default() };
    let (mut commands, mut last_used, mut stop) = (FuturesUnordered::new(), Instant::now(), Box::pin(told_to_stop()));
    let closer = loop {
        tokio::select! {
            accepted = door.accept() => commands.extend(accepted.ok().map(|connection| keeper.serve(connection))),
            Some(closer) = commands.next() => match closer {
                Some(closer) => break Some(closer),
                None => last_used = Instant::now(),
            },
            () = tokio::time::sleep(CHECKS_EVERY) => if commands.is_empty() && (last_used.elapsed() >= idle || !door.is_there()) {
                break None;
            },
            () = &mut stop => break None,
        }
    };
    drop((door, commands));
    if let Some(lasting) = keeper.lasting.lock().await.take() {
        lasting.automation.end().await;
    }
    drop(lock);
    if let Some(mut closer) = closer {
        closer.send(None).await?;
    }
    Ok(())
}

impl Keeper {
    /// Gives the connection of a command that ends the session.
    async fn serve(
        &self,
        (mut receiver, mut sender): (Receiver<Letter>, Sender<Response>),
    ) -> Option<Sender<Response>> {
        let Letter { build, order } = receiver.receive().await?;
        let Some(order) = order.filter(|_| build == self.build).and_then(|order| serde_json::from_value(order).ok())
        else {
            return Some(sender);
        };
        // A command that is interrupted takes its call with it.
        let answer: Answer = tokio::select! {
            printout = self.carry_out(order) => printout.map_err(|error| format!("{error:#}")),
            _ = receiver.receive() => return None,
        };
        let _ = sender.send(Some(json!(answer))).await;
        None
    }

    async fn carry_out(&self, order: Order) -> Result<Printout> {
        let lasting = self.lasting_for(&order).await?;
        let Order { tool, arguments, options, surroundings, prints_data, resumes } = order;
        let server = setup::server_with(lasting, self.home.clone(), options, surroundings, prints_data).await?;
        let context = Context { resumes, ..Context::of(&server) };
        let tools = context.tools.clone();
        let reply = match tools.callable(&tool) {
            Ok(tool) => tool.call(context, arguments).await,
            Err(error) => error.into(),
        };
        Ok(Printout { warnings: tools.faults.clone(), ..Printout::of(reply, prints_data) })
    }

    /// A command that names no option for the browser gets the one that runs.
    async fn lasting_for(&self, Order { options, surroundings, .. }: &Order) -> Result<Lasting> {
        let mut kept = self.lasting.lock().await;
        if let Some(lasting) = kept.as_ref() {
            let (own, wanted) = (&lasting.automation.settings, &options.browser.launch);
            let fits = [&Launch::default(), &own.launch].contains(&wanted)
                && (surroundings.program.is_none() || surroundings.program == own.program);
            // Options under which no browser has come up, such as a profile in use, are not held against the next command.
            let is_same = *wanted == own.launch && surroundings.program == own.program;
            if is_same || (fits && lasting.automation.has_started()) {
                return Ok(lasting.clone());
            } else if !lasting.automation.links().is_empty() {
                bail!(
                    "this session's browser runs with other options. Run `tablane close` first, or give another --name"
                );
            }
            lasting.automation.end().await;
        }
        Ok(kept.insert(Lasting::new(&self.home, options, surroundings)?).clone())
    }
}
