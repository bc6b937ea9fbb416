"""Scoring collections of images: in this process, or on Ray Data into a run."""
