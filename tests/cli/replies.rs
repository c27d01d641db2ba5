//! What models really reply.
