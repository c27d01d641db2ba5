//! Ctrl-C, and the SIGTERM that a scheduler or a service manager sends.

use tokio_util::sync::CancellationToken;

/// Does `work`, and cancels its token at the first signal. None if a second one cut it short.
pub async fn stopping_on_signal<T>(work: impl AsyncFnOnce(&CancellationToken) -> T) -> Option<T> {
    let cancel = CancellationToken::new();
    let signals = async {
        signal().await;
        cancel.cancel();
        signal().await;
    };
    tokio::select! {
        biased;
        () = signals => None,
        done = work(&cancel) => Some(done),
    }
}

/// Never ends where signals can't be caught.
async fn signal() {
    #[cfg(unix)]
    let terminate =
        async { tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()).ok()?.recv().await };
    #[cfg(not(unix))]
    let terminate = async { None::<()> };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminate => {}
        else => std::future::pending().await,
    }
}
