//! The signal that a run is ending, after which no request may start.

use tokio::sync::watch;

use super::model::CallError;

#[derive(Default)]
pub struct Halt(watch::Sender<bool>);

impl Halt {
    pub fn raise(&self) {
        self.0.send_replace(true);
    }

    pub fn is_raised(&self) -> bool {
        *self.0.borrow()
    }

    /// Waits for `wait`, unless the signal is or gets raised.
    pub(super) async fn or<T>(&self, wait: impl Future<Output = T>) -> Result<T, CallError> {
        let mut signal = self.0.subscribe();
        tokio::select! {
            biased;
            _ = signal.wait_for(|&raised| raised) => Err(CallError::Halted),
            value = wait => Ok(value),
        }
    }
}
