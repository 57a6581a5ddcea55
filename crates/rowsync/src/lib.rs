//! Keeps a Google Sheet or a Salesforce object in step with a table.
