"""Everything that needs torch. Nothing here is imported until a model has to run."""
