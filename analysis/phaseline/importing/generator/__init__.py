"""Turns a user's stack of dense layers into a model file, once it reproduces saved outputs."""
