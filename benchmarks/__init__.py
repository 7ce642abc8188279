"""What `make bench` runs. docs/model-card.md has the figures."""
