"""Joins a plugin to the bindings that componentize-py generates. Each role's module is a component's entry."""
