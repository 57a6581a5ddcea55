//! What a release promises: its manual is right, and the state of earlier releases opens.

mod manual;
mod state;
