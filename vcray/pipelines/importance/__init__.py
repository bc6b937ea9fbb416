"""The importance study as a Ray task, and the ranking of new scenes with its model."""
