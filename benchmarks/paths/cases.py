"""What is timed. A name in braces is one of `Inputs`, or `out` for a new path, or `mirror`."""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    command: str
    call: str
    floor: str
    """A call of a function in floors.py."""
    is_job: bool = False
    sizes: tuple[str, ...] = ("small", "large")


_TRAIN = "--base-model {encoder} --epochs 1"
_TRAINING = "base_model='{encoder}', epochs=1"
_QUERY = "SELECT width, avg(complexity) FROM scores GROUP BY 1"
_TOP = "FROM scores QUALIFY percent_rank() OVER (ORDER BY distinct_regions) > 0.9"
_FILES = "Path('{looped}').iterdir()"
_SENTENCE = "A dog runs on the grass."
_SMALL = ("small",)

CASES = [
    Case("help", "--help", "", "parser()", sizes=_SMALL),
    Case("demo", "demo -o {out}", "", "score_on_ray('{photos}')", sizes=_SMALL),
    Case(
        "fetch-coco",
        "fetch-coco -o {out} --part val --mirror {mirror}",
        "fetch_coco('{out}', parts=['val'], mirror='{mirror}')",
        "download('{mirror}/zips/val2017.zip', '{out}')",
    ),
    Case("score a file", "score {photo.jpg}", "score_image('{photo.jpg}')", "score('{photo.jpg}')"),
    Case("score", "score {photos}", "score('{photos}')", "score('{photos}')"),
    Case(
        "score --only perceived",
        "score {photos} --only perceived",
        "score('{photos}', only='perceived')",
        "perceived('{photos}')",
    ),
    Case(
        "score -o",
        "score {photos} -o {out}",
        "score('{photos}', '{out}')",
        "score_on_ray('{photos}')",
        is_job=True,
    ),
    Case(
        "score -o again",
        "score {photos} -o {finished}",
        "score('{photos}', '{finished}')",
        "compare('{photos}', '{finished}')",
    ),
    Case(
        "score --show",
        "score {shown} --show {out}.png",
        "show('{shown}', '{out}.png')",
        "show('{shown}', '{out}.png')",
    ),
    Case("score_image", "", f"[score_image(f) for f in {_FILES}]", "score('{looped}', threads=1)"),
    Case("segment", "", f"[segment(f) for f in {_FILES}]", "score('{looped}', 1, max_side=0)"),
    Case(
        "validate",
        "validate {rated} --metric clutter",
        "validate('{rated}', metric='clutter')",
        "calibrate('{rated}')",
    ),
    Case(
        "calibrate",
        "calibrate {rated} --metric clutter -o {out}.json",
        "calibrate('{rated}', '{out}.json', metric='clutter')",
        "calibrate('{rated}')",
    ),
    Case(
        "query",
        f"query {{run}} '{_QUERY}'",
        f"query('{{run}}', '{_QUERY}')",
        f"query('{{run}}', '{_QUERY}', '{{out}}.csv')",
    ),
    Case(
        "select",
        "select {run} --top 10% -o {out}.csv",
        "select('{run}', '{out}.csv', top='10%')",
        f"query('{{run}}', '{_TOP}', '{{out}}.csv')",
    ),
    Case(
        "select --match",
        "select {pool} --top 30 --bottom 30 --match luminance -o {out}.csv",
        "select('{pool}', '{out}.csv', top=30, bottom=30, match='luminance')",
        "report('{pool}', figures=1)",
    ),
    Case(
        "select --keep-format",
        "select {shards}/run --bottom 80% --keep-format -o {out}",
        "select('{shards}/run', '{out}', bottom='80%', keep_format=True)",
        "copy('{shards}/in', '{out}')",
        is_job=True,
    ),
    Case(
        "report a score run",
        "report {run} -o {out}.html",
        "report('{run}', '{out}.html')",
        "report('{run}', figures=5)",
    ),
    Case(
        "split",
        "split {annotations}/scores.csv {annotations} -o {out}",
        "split('{annotations}/scores.csv', '{annotations}', '{out}')",
        "pycocotools('{annotations}')",
        is_job=True,
    ),
    Case(
        "train",
        f"train {{dataset}} -o {{out}} {_TRAIN}",
        f"train('{{dataset}}', '{{out}}', {_TRAINING})",
        "train('{dataset}', '{encoder}', '{out}')",
        is_job=True,
    ),
    Case(
        "train, saving each step",
        f"train {{dataset}} -o {{out}} {_TRAIN} --checkpoint-seconds 0",
        "",
        "train('{dataset}', '{encoder}', '{out}', checkpoint_seconds=0)",
        sizes=_SMALL,
    ),
    Case(
        "evaluate",
        "evaluate {model} {dataset}",
        "evaluate('{model}', '{dataset}')",
        "evaluate('{model}', '{dataset}')",
    ),
    Case(
        "predict",
        "predict {model} --input {captions.csv}",
        "predict('{model}', input='{captions.csv}')",
        "pipeline('{model}', '{captions.csv}')",
    ),
    Case(
        "predict builtin",
        "predict builtin --input {captions.csv}",
        "predict('builtin', input='{captions.csv}')",
        "tfidf('{captions.csv}')",
    ),
    Case(
        "predict -o",
        "predict {model} --input {captions.csv} -o {out}",
        "predict('{model}', input='{captions.csv}', output='{out}')",
        "pipeline_on_ray('{model}', '{captions.csv}')",
        is_job=True,
    ),
    Case(
        "predict in a loop",
        "",
        f"[predict('{{model}}', '{_SENTENCE}') for _ in range({{calls}})]",
        f"pipeline_in_a_loop('{{model}}', '{_SENTENCE}', {{calls}})",
        sizes=("large",),
    ),
    Case(
        "hypernymize",
        "hypernymize --input {captions.csv}",
        "hypernymize(Path('{captions.csv}').read_text().splitlines())",
        "pos_tag('{captions.csv}')",
    ),
    Case(
        "grid",
        f"grid {{dataset}} -o {{out}} {_TRAIN} --task classification --level 0"
        " --domain all --domain domain0",
        f"grid('{{dataset}}', '{{out}}', {_TRAINING}, task='classification', level=0,"
        " domain=['all', 'domain0'])",
        "grid('{dataset}', '{encoder}', '{out}', ['all', 'domain0'])",
        is_job=True,
    ),
    Case(
        "report a grid",
        "report {grid} -o {out}.html",
        "report('{grid}', '{out}.html')",
        "report('{grid}', figures=5)",
    ),
    Case(
        "importance",
        "importance {scenes} -o {out}",
        "study_importance('{scenes}', '{out}')",
        "importance('{scenes}')",
        is_job=True,
    ),
    Case(
        "importance --model",
        "importance {scenes} --model {importance}",
        "rank_scenes('{scenes}', '{importance}')",
        "rank('{scenes}', '{importance}')",
    ),
    Case(
        "rank_objects",
        "",
        "[rank_objects([('hb0_0s.png', n, 200, 0, 0), ('a_3s.png', 300, 250, 0, 1)],"
        " '{importance}') for n in range({calls})]",
        "rank('{scenes}', '{importance}', one_by_one={calls})",
    ),
    Case(
        "report importance",
        "report {importance} -o {out}.html",
        "report('{importance}', '{out}.html')",
        "report('{importance}', figures=3)",
    ),
    Case(
        "study",
        "study {coco} -o {out} --settings {study.yaml}",
        "study('{coco}', '{out}', settings='{study.yaml}')",
        "study('{coco}', '{encoder}', '{out}')",
        is_job=True,
    ),
]
