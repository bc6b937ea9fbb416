"""Real photographs that come with scikit-image, for the demo."""

from importlib.resources import files

_PHOTOGRAPHS = (
    "astronaut.png",
    "brick.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "coins.png",
    "hubble_deep_field.jpg",
    "moon.png",
    "motorcycle_left.png",
    "rocket.jpg",
)


def sample_photographs() -> list[str]:
    """Their paths."""
    return [str(files("skimage") / "data" / name) for name in _PHOTOGRAPHS]
