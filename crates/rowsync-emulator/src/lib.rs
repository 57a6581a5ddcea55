//! Stateful emulators of Google Sheets, Gmail and Salesforce, with scripted faults.
