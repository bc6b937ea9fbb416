"""What the folders of an importance run and of a ranking hold."""

from vcray.importance.settings import RULES
from vcray.importance.tables import Tables

KIND = "importance"
RANKING = "ranking"
MODELS = {rule: f"_model_{rule}.json.gz" for rule in RULES}
FILES = {*(f"{name}.parquet" for name in (*Tables._fields, "samples")), *MODELS.values()}
