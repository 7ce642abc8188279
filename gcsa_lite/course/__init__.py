"""Running the notebooks, and drawing their figures."""
