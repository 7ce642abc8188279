"""The paper's experiments as we reconstruct them, and the verdicts on its claims."""
