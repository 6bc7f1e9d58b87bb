"""Builds real programs and measures Mirage against other fuzzers on them."""
