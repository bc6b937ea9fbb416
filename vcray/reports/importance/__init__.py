"""The page of an importance run."""
