"""What `mirage repair` does to real programs."""
