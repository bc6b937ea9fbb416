"""`vcray hypernymize`."""

from typing import Annotated

from cyclopts import Parameter

from vcray.captions.settings import HypernymizeSettings, PredictSettings
from vcray.cli.printing import print_json, printable
from vcray.errors import UsageError


def hypernymize(
    *captions: str,
    table: Annotated[str | None, Parameter(name="--input")] = None,
    json: bool = False,
    settings: Annotated[
        HypernymizeSettings, Parameter(name="*", group="Settings")
    ] = HypernymizeSettings(),
) -> None:
    """Replace the content words of captions with general ones.

    For example, "A dog on a red sofa" becomes "A object on a plain object".

    Args:
        captions: Sentences, each in quotes.
        table: A CSV or Parquet table with a caption column, local or s3://.
        json: Print each caption and its masked form as JSON Lines.
    """
    from vcray.pipelines.captions.masking import mask_captions

    if bool(captions) == (table is not None):
        raise UsageError("Give either captions, or a table of them with --input.")
    if table is not None:
        from vcray.pipelines.captions.predictions import read_captions

        captions = read_captions(table, PredictSettings())["caption"].to_pylist()
    masked = mask_captions(captions, settings)
    if json:
        print_json({"caption": c, "masked": m} for c, m in zip(captions, masked, strict=True))
    else:
        print("\n".join(map(printable, masked)))
