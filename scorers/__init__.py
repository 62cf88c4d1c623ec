"""One module for each kind of scorer, and what runs and caches their tasks."""
