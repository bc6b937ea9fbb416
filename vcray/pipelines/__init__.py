"""The stages, from inputs to an output folder. Only this package imports Ray."""
