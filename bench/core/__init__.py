"""What every study uses: building programs, running fuzzers and judging their trials."""
