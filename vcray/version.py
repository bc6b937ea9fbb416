"""The version of vcray."""

__version__ = "0.1.0"
