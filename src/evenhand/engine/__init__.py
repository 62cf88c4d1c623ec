"""The one engine: settings in, a report out."""
