"""Compares finished trials, in tables and plots."""
