"""Parts of vcray that need more than the base install."""

from importlib.util import find_spec

from vcray.errors import VcrayError

_NEEDS = {
    "azure": ("adlfs",),
    "detect": ("torch", "transformers"),
    "gcs": ("gcsfs",),
    "hf": ("huggingface_hub",),
    "perceived": ("torch", "huggingface_hub", "safetensors"),
    "text": ("torch", "transformers"),
}


def require_extra(extra: str) -> None:
    """Say what to install, before any work is done."""
    if missing := [name for name in _NEEDS[extra] if not find_spec(name)]:
        raise VcrayError(f"This needs {missing[0]}. In vcray's checkout: pip install '.[{extra}]'")
