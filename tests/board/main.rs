//! Black-box tests of the submission service.
