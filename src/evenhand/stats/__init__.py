"""Statistics on count tables. Nothing here imports pytest or pandas."""
