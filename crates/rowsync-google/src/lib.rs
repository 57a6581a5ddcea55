//! Google Sheets source and sink, and a Gmail source, for rowsync.
