"""Paths, files, processes and tables."""
