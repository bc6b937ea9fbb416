"""From pixels to numbers: mean shift, regions, CIEDE2000 and the count of distinct regions."""
