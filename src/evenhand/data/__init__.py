"""Responses, their labels, scales and splits, the size limits, and the errors."""
