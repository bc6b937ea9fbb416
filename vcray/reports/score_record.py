"""How a score run was made: its settings, and the heads that it keeps."""

from contextlib import suppress

from vcray.complexity.learned.head import Head
from vcray.complexity.settings import ScoreSettings
from vcray.errors import VcrayError
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.storage.scores import HEAD_FILE, settings_in


def settings_of(record: RunRecord) -> ScoreSettings:
    """In whatever format the record is."""
    stored = settings_in(record).items()
    return ScoreSettings.of(**{k: v for k, v in stored if k in ScoreSettings.model_fields})


def head_of(folder: RunFolder, record: RunRecord, metric: str) -> Head | None:
    """The run's copy, unless that is lost or damaged."""
    name = HEAD_FILE.format(metric)
    with suppress(VcrayError):
        if (head := Head.parse(folder.read(name), name)).digest == record.digests[metric]:
            return head
    return None
