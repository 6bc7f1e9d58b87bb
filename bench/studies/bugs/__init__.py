"""The benchmark of real bugs."""
