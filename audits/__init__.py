"""The audits of a scorer. `test_NAME` runs once for each case that has the audit NAME."""
