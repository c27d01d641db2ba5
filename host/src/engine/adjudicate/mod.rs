//! Lets people extend the ground truth.
