//! Runnable examples of rowsync.

#[cfg(doctest)]
#[doc = include_str!("../../docs/unattended.md")]
struct Unattended;

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Embedding;
