//! Spreadsheet-like mapping expressions, joins and filters for rowsync.
