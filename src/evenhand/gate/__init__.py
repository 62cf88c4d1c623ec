"""From statistics to verdicts: the policies, and the cases that they judge."""
