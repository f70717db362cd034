//! The owner-only socket between an agent and a bridge: a Unix socket, or on Windows a named pipe with a marker file.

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

/// The name that the system knows a socket by, and what must stay open for that name to hold.
fn address(path: &Path) -> io::Result<(PathBuf, Option<std::fs::File>)> {
    let name = path.file_name().unwrap_or_default();
    // A socket's path ends at 108 bytes, so a long one goes by way of its open folder.
    #[cfg(target_os = "linux")]
    if let Some(folder) = path.parent().filter(|_| path.as_os_str().len() > 100) {
        let folder = std::fs::File::open(folder)?;
        return Ok((
            Path::new(&format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&folder))).join(name),
            Some(folder),
        ));
    }
    let pipe = || format!(r"\\.\pipe\tablane-{}", Path::new(name).with_extension("").display()).into();
    Ok((if cfg!(windows) { pipe() } else { path.to_owned() }, None))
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
        let (address, _folder) = address(&unready)?;
        let listener =
            ListenerOptions::new().name(address.to_fs_name::<GenericFilePath>()?).reclaim_name(false).create_tokio()?;
        #[cfg(unix)]
        std::fs::set_permissions(&unready, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        #[cfg(not(unix))]
        std::fs::write(&unready, "")?;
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
        let _ = std::fs::remove_file(&self.path);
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
    let (address, _folder) = address(path)?;
    match Stream::connect(address.to_fs_name::<GenericFilePath>()?).await {
        Err(error) if matches!(error.kind(), io::ErrorKind::ConnectionRefused | io::ErrorKind::NotFound) => {
            let _ = std::fs::remove_file(path);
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
