"""The figures that a report shows beside a verdict, for the groups that may be shown."""
