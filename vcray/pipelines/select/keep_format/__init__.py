"""`select --keep-format`: the picked samples as the kind of data set that they came from."""
