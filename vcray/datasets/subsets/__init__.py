"""Part of a data set, written in the format of the whole."""
