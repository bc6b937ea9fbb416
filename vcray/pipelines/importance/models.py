"""The model that `--model` names: a run's, or the one that ships in the package."""

import hashlib
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from vcray.errors import UsageError
from vcray.importance.model import ImportanceModel
from vcray.importance.settings import ImportanceSettings, Rule
from vcray.pipelines.importance.files import KIND, MODELS
from vcray.storage.file import join
from vcray.storage.run_folder import RunFolder
from vcray.storage.stores import PathLike

BUILTIN = "builtin"
BUILTIN_FILE = files("vcray.importance.photos") / "builtin.json.gz"

_parse = lru_cache(maxsize=2)(ImportanceModel.from_bytes)


class Fitted(NamedTuple):
    """A model, with its run and its rule."""

    model: ImportanceModel
    run: str
    rule: Rule
    digest: str

    @classmethod
    def load(cls, run: PathLike, rule: Rule | None) -> "Fitted":
        """A run's model for a rule: by default, the rule that the run was given."""
        if run == BUILTIN:
            if ImportanceSettings.of(rule=rule or "strict").rule != "strict":
                raise UsageError("The builtin model has only the strict rule. Leave out --rule.")
            location, source, rule = BUILTIN, str(BUILTIN_FILE), "strict"
            content = BUILTIN_FILE.read_bytes()
        else:
            folder = RunFolder(run)
            record = folder.finished_record(KIND)
            rule = ImportanceSettings.of(rule=rule or record.settings["rule"]).rule
            location, source = folder.location, join(folder.location, MODELS[rule])
            content = folder.read(MODELS[rule])
        return cls(_parse(content, source), location, rule, hashlib.sha256(content).hexdigest())
