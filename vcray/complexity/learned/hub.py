"""Published weights, from Hugging Face."""

from pathlib import Path

from vcray.errors import VcrayError


def checkpoint_of(model: str, revision: str) -> Path:
    """In Hugging Face's cache, into which it is downloaded if it is not there."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, "model.safetensors", revision=revision))
    except Exception as error:  # Its HTTP library's errors come through as they are.
        reason = str(error).strip().partition("\n")[0]
        raise VcrayError(
            f"Cannot download {model}: {reason}\nOn a machine with a network, run "
            f"`hf download {model} --revision {revision}`, and copy ~/.cache/huggingface here."
        ) from error
