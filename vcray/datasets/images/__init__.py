"""Collections of images: finding them, reading their bytes and decoding them."""
