"""The learned metrics' heads: their format, their fitting, and those that ship."""
