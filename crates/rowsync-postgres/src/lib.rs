//! Postgres state store and query source for rowsync.
