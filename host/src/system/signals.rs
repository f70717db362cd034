//! The ways in which the process is asked to end.

/// Resolves on Ctrl-C or SIGTERM, so that sockets and profiles are removed on the way out.
pub async fn told_to_stop() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = terminate.recv() => {}, _ = tokio::signal::ctrl_c() => {} };
    }
    let _ = tokio::signal::ctrl_c().await;
}
