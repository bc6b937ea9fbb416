"""Captions, scores and test images as users bring them, and which belong together."""
