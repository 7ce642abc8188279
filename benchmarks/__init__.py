"""What `make bench` runs. docs/speed.md has the method."""
