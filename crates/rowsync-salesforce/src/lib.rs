//! Salesforce sink and query source for rowsync.
