"""Exploring a project: all of its items as arrays, one selection among them, and charts of that."""
