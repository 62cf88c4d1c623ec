"""The options, and the settings that they and `evenhand.toml` give."""
