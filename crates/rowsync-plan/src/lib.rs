//! Row digests, snapshot signatures, the upsert planner and its guards.
