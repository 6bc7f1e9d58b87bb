"""What `mirage audit` finds in real programs."""
