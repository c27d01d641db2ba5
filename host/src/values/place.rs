//! Places a finding's path in the change.
