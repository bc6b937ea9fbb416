"""The Python calls that `vcray` exports."""
