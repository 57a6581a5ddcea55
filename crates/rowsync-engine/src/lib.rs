//! Carries out a rowsync run: lease, plan, journal, write, report and undo.
