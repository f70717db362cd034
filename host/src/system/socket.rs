//! The owner-only socket between an agent and a bridge: a Unix socket, or on Windows a named pipe.
//!
//! Where the socket cannot be at its path, a file there holds its address.

use std::io;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use futures::{SinkExt, StreamExt};
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener, Stream};
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tablane_shared::json::to_text;
use tablane_shared::wire::chunks::MOST_MESSAGE_BYTES;
use tokio::io::{ReadHalf, WriteHalf};
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

const EXTENSION: &str = "sock";

/// With its closing zero, on macOS.
const LONGEST_PATH: usize = 104;

#[cfg(unix)]
fn address_elsewhere() -> io::Result<PathBuf> {
    let folder = PathBuf::from(format!("/tmp/tablane.{}", rustix::process::geteuid().as_raw()));
    super::home::private_folder(&folder).map_err(io::Error::other)?;
    Ok(folder.join(uuid::Uuid::new_v4().to_string()))
}

/// Nobody else can know the name, and so take it first.
#[cfg(windows)]
fn address_elsewhere() -> io::Result<PathBuf> {
    Ok(format!(r"\\.\pipe\tablane-{}", uuid::Uuid::new_v4()).into())
}

fn address_of(path: &Path) -> PathBuf {
    path.is_file().then(|| std::fs::read_to_string(path).ok()).flatten().map_or(path.to_owned(), PathBuf::from)
}

fn remove(path: &Path) {
    let _ = (cfg!(unix).then(|| std::fs::remove_file(address_of(path))), std::fs::remove_file(path));
}

/// Listens until dropped.
pub struct Door {
    listener: Listener,
    path: PathBuf,
}

impl Door {
    pub fn open(folder: &Path, name: &str) -> io::Result<Self> {
        // It gets its real name only once it listens, or another process would sweep it away as dead.
        let (unready, path) = (folder.join(name).with_extension("new"), path_of(folder, name));
        let _ = std::fs::remove_file(&unready);
        let address =
            if cfg!(unix) && path.as_os_str().len() < LONGEST_PATH { unready.clone() } else { address_elsewhere()? };
        let options =
            ListenerOptions::new().name(address.as_path().to_fs_name::<GenericFilePath>()?).reclaim_name(false);
        // By default everyone may read a pipe.
        #[cfg(windows)]
        let options = interprocess::os::windows::local_socket::ListenerOptionsExt::security_descriptor(
            options,
            interprocess::os::windows::security_descriptor::SecurityDescriptor::deserialize(widestring::u16cstr!(
                "D:P(A;;GA;;;OW)"
            ))?,
        );
        let listener = options.create_tokio()?;
        #[cfg(unix)]
        std::fs::set_permissions(&address, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        if address != unready {
            std::fs::write(&unready, address.as_os_str().as_encoded_bytes())?;
        }
        std::fs::rename(unready, &path)?;
        Ok(Self { listener, path })
    }

    pub fn is_there(&self) -> bool {
        self.path.exists()
    }

    pub async fn accept<I, O>(&self) -> io::Result<(Receiver<I>, Sender<O>)> {
        self.listener.accept().await.map(halves)
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

pub fn path_of(folder: &Path, name: &str) -> PathBuf {
    folder.join(name).with_extension(EXTENSION)
}

pub fn all_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION)).collect()
}

/// `None` if the bridge has gone, in which case its socket is swept away.
pub async fn connect<I, O>(path: &Path) -> io::Result<Option<(Receiver<I>, Sender<O>)>> {
    if !path.exists() {
        return Ok(None);
    }
    match Stream::connect(address_of(path).to_fs_name::<GenericFilePath>()?).await {
        Err(error) if matches!(error.kind(), io::ErrorKind::ConnectionRefused | io::ErrorKind::NotFound) => {
            remove(path);
            Ok(None)
        }
        connected => connected.map(|stream| Some(halves(stream))),
    }
}

fn halves<I, O>(stream: Stream) -> (Receiver<I>, Sender<O>) {
    let codec = || LengthDelimitedCodec::builder().max_frame_length(MOST_MESSAGE_BYTES).new_codec();
    let (incoming, outgoing) = tokio::io::split(stream);
    (
        Receiver(FramedRead::new(incoming, codec()), PhantomData),
        Sender(FramedWrite::new(outgoing, codec()), PhantomData),
    )
}

pub struct Receiver<T>(FramedRead<ReadHalf<Stream>, LengthDelimitedCodec>, PhantomData<fn() -> T>);
pub struct Sender<T>(FramedWrite<WriteHalf<Stream>, LengthDelimitedCodec>, PhantomData<fn(T)>);

impl<T: DeserializeOwned> Receiver<T> {
    /// `None` once the other side has gone, or has sent what is not a message.
    pub async fn receive(&mut self) -> Option<T> {
        let frame = self.0.next().await?.ok()?;
        serde_json::from_slice(&frame)
            .inspect_err(|error| tracing::warn!("a socket sent a malformed message: {error}"))
            .ok()
    }
}

impl<T: Serialize> Sender<T> {
    pub async fn send(&mut self, message: T) -> io::Result<()> {
        let frame = bytes::Bytes::from(to_text(&message));
        self.0.send(frame).await
    }
}
