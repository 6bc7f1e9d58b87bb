"""Runs trials, and measures and saves what they cover."""
