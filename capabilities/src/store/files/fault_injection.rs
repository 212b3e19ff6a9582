//! Lets a test fail or stop the file backend at a chosen write. Only tests compile this module.

use std::cell::RefCell;
use std::io;

type Hook = Box<dyn FnMut() -> io::Result<()>>;

thread_local!(static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) });

/// Runs this thread's hook, if it has one. `disk` calls this before every write.
pub(super) fn before_write() -> io::Result<()> {
    HOOK.with_borrow_mut(|hook| hook.as_mut().map_or(Ok(()), |hook| hook()))
}

/// Runs `hook` before the given writes of this thread, which are counted from 0.
pub(super) fn at_writes(writes: std::ops::Range<usize>, mut hook: impl FnMut() -> io::Result<()> + 'static) {
    let mut count = 0..;
    HOOK.set(Some(Box::new(move || if count.next().is_some_and(|n| writes.contains(&n)) { hook() } else { Ok(()) })));
}

pub(super) fn remove_hook() {
    HOOK.take();
}
