"""The audits of a scorer. Each test names its audit and that audit's limits.

Change a limit here, or in `[limits]` of evenhand.toml, which takes precedence. A test whose audit
is in none of the run's policies is deselected.
"""
