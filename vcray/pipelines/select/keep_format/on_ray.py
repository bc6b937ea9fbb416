"""The tasks on Ray Data. Workers read and write storage themselves."""

from collections.abc import Iterator

from vcray.pipelines.nodes import cpu_nodes
from vcray.pipelines.placement import Placement
from vcray.pipelines.ray_data import map_on_ray
from vcray.pipelines.runtime import ray_session
from vcray.pipelines.select.keep_format.tasks import Task
from vcray.pipelines.shared_storage import require_shared


def write_on_ray(
    tasks: Iterator[Task], sample: str, folder: str, address: str | None, workers: int | None
) -> Iterator[tuple[int, list[str]]]:
    """The number of images and the notes of each task, as it ends. `sample` is an input."""
    with ray_session(address, workers) as on_cluster:
        cpu_nodes(on_cluster)  # The check needs a node to be running.
        require_shared([sample], folder)
        placement = Placement(address=address, workers=workers)
        yield from map_on_ray(lambda task: (task.images, task.write(folder)), tasks, placement)
