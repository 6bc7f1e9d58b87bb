"""Fetches and builds the programs, and makes their seeds."""
