"""Run by vcray 0.1.0, in a folder with the inputs: stores everything that it can store."""

import json
from pathlib import Path

import vcray
from vcray.pipelines.session import one_session

assert Path(vcray.__file__).is_relative_to(Path.cwd()), vcray.__file__
for metric in ("clutter", "perceived"):
    vcray.calibrate("rated", f"{metric}.json", metric=metric)

runs = json.loads(Path("runs.json").read_text())
with one_session():
    for name, settings in runs.items():
        vcray.score("images", name, **settings)
    vcray.study("coco", "study", settings="settings.json", scenes="scenes")
vcray.predict("study/models/regression", input="captions.csv", output="predictions")
vcray.rank_scenes("scenes", "study/importance", "ranking")

later = {
    name: vcray.score("later", **settings).table.to_pylist() for name, settings in runs.items()
}
later["head"] = vcray.score("later", head="perceived.json").table.to_pylist()
Path("later.json").write_text(json.dumps(later))
