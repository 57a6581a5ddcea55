//! Runnable examples of rowsync.
