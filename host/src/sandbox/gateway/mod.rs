//! The model server that a command reviewer sees.
