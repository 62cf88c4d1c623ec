"""One module for each kind of scorer, and the fixtures that train or load them."""
