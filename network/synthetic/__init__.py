"""Images made up for the teacher to label: the more kinds, the better the network generalises."""
