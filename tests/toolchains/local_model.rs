//! A real llama.cpp server.
