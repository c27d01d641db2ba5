//! `reviewbox adjudicate`.
