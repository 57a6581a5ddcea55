//! The rowsync command line.
