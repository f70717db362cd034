//! Addresses at which a navigation fails, none of them beyond loopback.

use std::process::Command;
use std::sync::LazyLock;

use tokio::net::TcpSocket;

use crate::Process;

/// A name that neither test browser resolves. Firefox refuses this suffix without asking a name server.
pub const UNKNOWN_HOST: &str = "nowhere.onion";

/// A loopback port that refuses connections. It stays bound, so that no server can take it.
pub fn closed_port() -> u16 {
    static RESERVED: LazyLock<TcpSocket> = LazyLock::new(|| {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        socket
    });
    RESERVED.local_addr().unwrap().port()
}

/// An HTTPS server whose certificate, which is for `dev.test`, no browser trusts.
pub struct SelfSignedServer {
    pub port: u16,
    /// As PEM.
    pub certificate: String,
    _server: Process,
}

impl SelfSignedServer {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let openssl = |arguments: &str| {
            let mut command = Command::new("openssl");
            command.args(arguments.split(' ')).current_dir(&folder);
            command
        };
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=DNS:dev.test -keyout key -out cert";
        let made = openssl(request).output().expect("openssl is not installed");
        assert!(made.status.success(), "{made:?}");
        let (server, port) =
            Process::spawn_server(&mut openssl("s_server -www -accept 127.0.0.1:0 -key key -cert cert"), |line| {
                line.strip_prefix("ACCEPT 127.0.0.1:")?.parse().ok()
            });
        Self { port, certificate: std::fs::read_to_string(folder.path().join("cert")).unwrap(), _server: server }
    }

    pub fn url_on(&self, host: &str) -> String {
        format!("https://{host}:{}/", self.port)
    }
}
