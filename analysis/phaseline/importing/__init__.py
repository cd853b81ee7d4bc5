"""Turns users' arrays and generators into the files that Phaseline reads."""

ROLES = ("A", "x", "y", "weights", "mask", "kspace")
