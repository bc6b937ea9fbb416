"""The objects of each scene, in order of importance."""

import numpy as np
import pyarrow as pa

from vcray.importance.model import ImportanceModel, ranking_threads
from vcray.importance.scenes import Scenes
from vcray.importance.tables import object_columns


def rank(scenes: Scenes, model: ImportanceModel) -> pa.Table:
    """One row an object: scene by scene, and in each the likeliest to be important first."""
    estimate, columns = model.estimate(scenes, ranking_threads()), object_columns(scenes)
    table = pa.table(columns | estimate._asdict() | {"important": estimate.important})
    order = np.lexsort((-estimate.score, -estimate.probability, scenes.scene))
    return table.take(order).add_column(1, "rank", [columns["object"].to_numpy() + 1])
