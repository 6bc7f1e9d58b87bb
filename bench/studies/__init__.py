"""One module for each question. Its `run` is named by a row of the table in bench/cli.py."""
