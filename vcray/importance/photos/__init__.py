"""Scenes that are photographs: the objects are COCO's 80 categories, each with its boxes."""
