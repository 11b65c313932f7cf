//! Ctrl-C and SIGTERM end a run in good order.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering};

use crate::rows::Stop;

/// The exit code that the first signal calls for: 128 and its number, as in a shell.
static CODE: AtomicU8 = AtomicU8::new(0);

/// The request that a signal makes. Signals are caught from the first call on.
pub(super) fn stop() -> &'static Stop {
    static STOP: LazyLock<Stop> = LazyLock::new(|| {
        let stop = Stop::default();
        // Without this a signal kills the process, which publishes nothing either.
        #[cfg(unix)]
        let _ = listen(stop.clone());
        stop
    });
    &STOP
}

/// The code of a failed run gives way to that of the signal that made it fail.
pub(super) fn exit_code(code: u8) -> u8 {
    if code == 0 { 0 } else { code.max(CODE.load(Ordering::Relaxed)) }
}

#[cfg(unix)]
fn listen(stop: Stop) -> std::io::Result<()> {
    use std::time::{Duration, Instant};

    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

    /// How long a run gets to end, if it is stuck on a consumer that does not read, say.
    const GRACE: Duration = Duration::from_secs(5);

    // With SIGXFSZ caught, a write past the limit on file size is an error like a full disk.
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    let listener = move || {
        let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) else { return };
        CODE.store(128 + signal as u8, Ordering::Relaxed);
        stop.request();
        let asked = Instant::now();
        while asked.elapsed() < GRACE && !signals.pending().any(|again| again == SIGINT) {
            std::thread::sleep(Stop::PATIENCE);
        }
        std::process::exit(128 + signal);
    };
    std::thread::Builder::new().spawn(listener).map(drop)
}
