//! Tests of the submission service that need other programs.
