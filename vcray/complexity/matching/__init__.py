"""Choosing sets of images that are alike in the mean and the spread of some columns."""
