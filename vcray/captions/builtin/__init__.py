"""The caption model that ships in the package. It needs no torch and no download."""

NAME = "builtin"
"""What stands for it in place of a model's folder."""
