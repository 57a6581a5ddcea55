//! The HTTP client of rowsync's connectors: rate limits, retries and OAuth tokens.
