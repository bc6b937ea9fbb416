"""Scenes that are clip art: the 58 objects of Abstract Scenes, as in the paper."""
