"""Reads response files, and holds them and their splits to their contracts."""
