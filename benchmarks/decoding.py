"""From a JPEG's bytes to an RGB array, on one core, beside plain Pillow, which checks nothing."""
