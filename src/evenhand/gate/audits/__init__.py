"""One module for each audit, or for a family that shares one rule."""
