//! Values, rows, errors and the source, sink and store traits of rowsync.
