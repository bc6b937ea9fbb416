"""What a run asks of Ray's workers."""

from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from vcray.complexity.regions import warm_up
from vcray.complexity.scorer import Scorer
from vcray.pipelines.score.scorers import networks_of
from vcray.pipelines.score.work import Work
from vcray.settings import Device


@dataclass(frozen=True)
class Job:
    """The scorer, where it may run, and its networks' weights."""

    scorer: Scorer
    device: Device
    workers: int | None
    weights: dict[str, bytes] = field(default_factory=dict, repr=False)

    @classmethod
    def prepare(
        cls, scorer: Scorer, work: Work, device: Device, workers: int | None, on_cluster: bool
    ) -> "Job":
        """Find whatever would stop the work now, while the run is still as it was."""
        job = cls(scorer, device, workers)
        if not work.needs_ray:
            return job
        networks = networks_of(scorer if len(work.todo) else job.scorer_for(work.lacking))
        if not on_cluster:
            warm_up(scorer.settings)
            if networks and device == "gpu":
                from vcray.system.hardware import require_gpu

                require_gpu()
        return replace(job, weights={name: network.fetch() for name, network in networks.items()})

    def scorer_for(self, entries: pa.Table) -> Scorer:
        """Without the metrics that all of these entries have already."""
        if "known" not in entries.column_names:
            return self.scorer
        lacked = {
            name: metric
            for name, metric in self.scorer.metrics.items()
            if pc.struct_field(entries["known"], name).null_count
        }
        return replace(self.scorer, metrics=lacked)
