//! Runs a program as a reviewer.
