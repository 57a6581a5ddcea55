//! CSV and xlsx sources, CSV and change-feed sinks, and the file state store for rowsync.
