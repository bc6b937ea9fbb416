"""All that a study needs, tried before its long work, and every lack named at once."""

import uuid
from collections.abc import Callable
from functools import partial

from vcray.captions.hypernyms.masking import LEVELS
from vcray.captions.settings import ALL
from vcray.complexity.metrics import ALWAYS
from vcray.complexity.regions import warm_up
from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.datasets.captions.coco_layout import find_layout
from vcray.datasets.captions.reading import read_captions
from vcray.datasets.images.listing import Listing
from vcray.datasets.tables import column_name
from vcray.errors import VcrayError
from vcray.pipelines.captions.masking import require_data
from vcray.pipelines.captions.train import find_base
from vcray.pipelines.placement import Placement
from vcray.pipelines.score.scorers import make_scorer, networks_of
from vcray.pipelines.study.folder import StudyFolder
from vcray.pipelines.study.settings import StudySettings
from vcray.progress import say
from vcray.storage.file import join
from vcray.storage.folders import local_copy
from vcray.storage.local import UNFINISHED
from vcray.storage.stores import store_of
from vcray.system.extras import require_extra


class Problems(list[str]):
    """What the checks have found."""

    def check(self, *checks: Callable[[], object]) -> bool:
        """Run each, and note why it failed. The value is whether all passed."""
        before = len(self)
        for check in checks:
            try:
                check()
            except (VcrayError, OSError) as error:
                self.append(" ".join(str(error).splitlines()))
        return len(self) == before


def check_all(coco: str, scenes: str | None, folder: StudyFolder, placement: Placement) -> None:
    """Raise one error with a line for each thing that is missing. No node is started for this."""
    say("== checks")
    problems, chosen = Problems(), folder.settings
    _check_inputs(problems, coco, scenes, chosen)
    problems.check(partial(_check_writing, folder.location))
    _check_tools(problems, bool(scenes) or folder.has_coco_importance, chosen)
    if problems.check(partial(require_extra, "text")):
        encoders = dict.fromkeys([chosen.train.base_model, chosen.grid.base_model])
        problems.check(*(partial(_check_encoder, name) for name in encoders))
        problems.check(partial(_check_cluster, placement))
    if problems:
        raise VcrayError("\n- ".join(["The study cannot start:", *dict.fromkeys(problems)]))


def _check_inputs(problems: Problems, coco: str, scenes: str | None, chosen: StudySettings) -> None:
    def check_coco() -> None:
        layout = find_layout(coco)
        problems.extend(layout.missing)
        problems.check(*(partial(_check_images, images) for images in layout.images))
        known = {ALL}.union(*(image.domains for image in read_captions(layout.annotations)))
        problems.extend(
            f"The domain {name!r} is none of these annotations': {', '.join(sorted(known))}."
            for name in (chosen.train.domain, *chosen.grid.domain)
            if name not in known
        )

    problems.check(check_coco)
    if scenes:
        problems.check(lambda: AbstractScenes(scenes).sentences)


def _check_tools(problems: Problems, has_importance: bool, chosen: StudySettings) -> None:
    """The metrics and NLTK's data. What can be fetched is fetched now."""
    from vcray.system import nltk_data

    def check_metrics() -> None:
        scorer = make_scorer(chosen.score)
        problems.check(*(network.fetch for network in networks_of(scorer).values()))
        if column_name(chosen.split.target) not in (known := [*ALWAYS, *scorer.metrics]):
            problems.append(
                f"The target is {chosen.split.target!r}, but the scores will have "
                f"{', '.join(known)}. Add it to the score section's metric."
            )

    problems.check(check_metrics)
    if chosen.score.segmenter != "vcray":
        problems.check(partial(warm_up, chosen.score))
    maskings = [chosen.train.masking, *map(chosen.grid.masking_at, chosen.grid.level or LEVELS)]
    problems.check(partial(require_data, maskings))
    if has_importance:
        problems.check(partial(nltk_data.require, nltk_data.WORDNET))


def _check_writing(folder: str) -> None:
    """Under a name that a later run passes over, should this one be killed in between."""
    store, trial = store_of(folder), join(folder, UNFINISHED + uuid.uuid4().hex)
    store.write(trial, b"")
    store.delete(trial)


def _check_cluster(placement: Placement) -> None:
    from vcray.pipelines.resources import check_resources
    from vcray.pipelines.runtime import ray_session

    with ray_session(placement.address, None) as on_cluster:
        check_resources(placement, on_cluster)


def _check_images(location: str) -> None:
    first = next(iter(Listing([location])))
    if first.error and first.source == location:
        raise VcrayError(f"{location}: {first.error}.")


def _check_encoder(name: str) -> None:
    from vcray.captions.model import Model

    with local_copy(find_base(name)) as source:
        Model.from_base(source, max_tokens=4, seed=0)
