"""`validate` and `calibrate`, from files to figures."""

import itertools
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import vcray
from tests.support.commands import call, json_rows, run
from tests.support.pictures import encoded, write_files
from tests.support.ratings import boxes, write_rated
from vcray.complexity.learned.fingerprints import fingerprint, is_among
from vcray.complexity.learned.head import shipped_head
from vcray.complexity.pixels import Pixels
from vcray.datasets.images.decoding import decode
from vcray.datasets.ratings.reading import read_rated
from vcray.pipelines.score.scorers import read_head

LONG = pytest.mark.long
CATEGORIES = ["Scenes", "Objects", "Interior Design", "Art", "Suprematism"]


def pearsons(result, metric, fit):
    rows = result.table.to_pylist()
    return {r["category"]: r["pearson"] for r in rows if (r["metric"], r["fit"]) == (metric, fit)}


def assert_reaches(figures, floors):
    assert all(figures[name] >= floor for name, floor in zip(CATEGORIES, floors, strict=False)), (
        figures
    )


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    """Ratings that fall as the boxes grow in number, against every shipped metric."""
    return write_rated(tmp_path_factory.mktemp("rated"), 40, lambda count: 100 - count)


@pytest.mark.long
def test_savoias_gives_the_papers_figures_and_clutter_beats_them(data):
    result = vcray.validate(data / "savoias", metric="clutter", max_side=0, profiles="ignore")
    assert_reaches(pearsons(result, "distinct_regions", "none"), [0.70, 0.53, 0.80])
    assert_reaches(pearsons(result, "clutter", "per_category"), [0.76, 0.65, 0.86, 0.77, 0.94])
    assert min(pearsons(result, "clutter", "left_out")[name] for name in CATEGORIES) > 0.6
    for metric in ("regions", "distinct_regions"):
        quoted, measured = (pearsons(result, metric, fit) for fit in ("quoted", "none"))
        for name in CATEGORIES[:3]:
            assert measured[name] == pytest.approx(quoted[name], abs=0.03)
    assert not pearsons(result, "clutter", "none")  # The shipped head has seen them all.


@pytest.mark.long
def test_perceived_beats_the_best_of_table_1(data):
    result = vcray.validate(data / "savoias", only="perceived", head="dinov2")
    assert_reaches(pearsons(result, "perceived", "per_category"), [0.88, 0.85, 0.90, 0.90, 0.93])


@pytest.mark.long
@pytest.mark.parametrize(("metric", "network"), [("clutter", None), ("perceived", "dinov2")])
def test_the_shipped_heads_are_what_calibrate_fits(data, tmp_path, metric, network):
    sets = [data / "savoias", *(sorted(data.glob("rated/*/")) if network else [])]
    vcray.calibrate(sets, tmp_path / "head", metric=metric, network=network)
    ours, shipped = read_head(str(tmp_path / "head")), shipped_head(metric, network)
    assert np.corrcoef(ours.line.weights, shipped.line.weights)[0, 1] > 0.99


def test_the_shipped_heads_suit_the_features_of_today(data):
    """A change to the features that is not followed by `make heads` fails here."""
    images = read_rated(str(data / "savoias"), None, None).images[:200:8]
    sources = [image.entry.source for image in images]
    for metric, head, floor in [("clutter", (), 0.7), ("perceived", "dinov2", 0.95)]:
        table = vcray.score(sources, only=metric, head=head).table
        assert stats.pearsonr(table[metric], [image.value for image in images])[0] > floor


def test_validate_correlates_what_score_gives(rated):
    metrics = ["clutter", "edge_density"]
    rows = json_rows("validate", rated, "--metric", metrics[0], "--metric", metrics[1])
    scores = vcray.score(rated, metric=metrics).table.to_pydict()
    ratings = [97 - int(name[:-4]) for name in scores["image"]]
    plain = {row["metric"]: row for row in rows if row["fit"] == "none"}
    assert list(plain) == ["regions", "distinct_regions", *metrics]
    for name, row in plain.items():
        assert (row["category"], row["images"]) == ("all", 40)
        assert row["pearson"] == pytest.approx(stats.pearsonr(scores[name], ratings)[0])
        assert row["spearman"] == pytest.approx(stats.spearmanr(scores[name], ratings)[0])
    (fitted,) = (row for row in rows if row["fit"] != "none")
    assert plain["clutter"]["pearson"] < -0.8 < 0.8 < fitted["pearson"]


@pytest.mark.parametrize(
    ("metric", "network"),
    [("clutter", None), ("perceived", None), pytest.param("perceived", "dinov2", marks=LONG)],
)
def test_a_head_learns_a_users_ratings_and_is_judged_on_new_images_alone(
    rated, tmp_path, metric, network
):
    head = tmp_path / "head.json"
    result = vcray.calibrate(rated, head, metric=metric, network=network)
    assert pearsons(result, metric, "one_head")["all"] > 0.8
    assert read_head(str(head)).network == (network or {"perceived": "small"}.get(metric))
    few, many = (vcray.score_image(boxes(99, count), head=head) for count in (5, 35))
    assert few.metrics[metric] > many.metrics[metric]

    mixed = write_rated(tmp_path / "mixed", 12, lambda count: 100 - count, first=500)
    for number in range(4):  # Copies of images that it has seen, in another size and format.
        copy = Image.open(rated / f"{20 + number}.png").resize((256, 192))
        write_files(mixed, {f"{number}.png": encoded(copy, "JPEG", quality=90)})
    (row,) = (
        r for r in vcray.validate(mixed, head=head).table.to_pylist() if r["metric"] == metric
    )
    assert (row["fit"], row["images"]) == ("none", 8)


def test_no_figure_comes_from_an_image_that_the_small_network_learnt_from(data, tmp_path):
    patterns = read_rated(str(data / "rated" / "patterns"), None, None).images[:80]
    contents = [Path(image.entry.source).read_bytes() for image in patterns]
    prints = [fingerprint(Pixels(decode(content), 0)) for content in contents]
    is_learnt = is_among(prints, shipped_head("perceived").fingerprints)
    assert 40 < is_learnt.sum() < 76

    def table_of(chosen):
        rows = (f"{im.entry.image},{im.value}\n" for im in itertools.compress(patterns, chosen))
        (table := tmp_path / f"{sum(chosen)}.csv").write_text("image,rating\n" + "".join(rows))
        return [data / "rated" / "patterns", "--ratings", table]

    mixed = table_of([True] * 80)
    rows = json_rows("validate", *mixed, "--only", "perceived", "--metric", "edge_density")
    rows += json_rows("calibrate", *mixed, "-o", tmp_path / "head.json")
    assert {(row["metric"], row["fit"], row["images"]) for row in rows} == {
        ("edge_density", "none", 80),
        *(("perceived", fit, 80 - is_learnt.sum()) for fit in ("none", "one_head")),
    }
    done = call("calibrate", *table_of(is_learnt), "-o", tmp_path / "other.json")
    assert done.stdout.startswith("There is no figure")
    assert f"images that its network learnt from: {is_learnt.sum()}\n" in done.stdout
    assert vcray.score_image(contents[0], head=tmp_path / "other.json").map.ndim == 2


def test_several_rated_sets_keep_their_own_scales(rated, tmp_path):
    other = write_rated(tmp_path / "other", 24, lambda count: -count / 100, first=300)
    result = vcray.calibrate([rated, other], tmp_path / "head")
    assert read_head(str(tmp_path / "head")).categories == {rated.name: 40, "other": 24}
    assert (
        min(pearsons(result, "perceived", "one_head")[name] for name in (rated.name, "other")) > 0.7
    )
    with pytest.raises(vcray.VcrayError, match="another network"):
        vcray.calibrate([rated, other], tmp_path / "head", network="dinov2")
    with pytest.raises(vcray.VcrayError, match="clutter has none"):
        vcray.calibrate(rated, tmp_path / "new", metric="clutter", network="small")


def test_calibrate_replaces_only_a_head_and_only_when_told(rated, tmp_path):
    head, other = tmp_path / "head.json", write_rated(tmp_path / "other", 20)
    done = call("calibrate", rated, "-o", head, "--metric", "clutter")
    assert "cross-validated" in done.stdout
    assert done.stdout.endswith(f"--head {head}\n")
    weights = json.loads(head.read_bytes())["weights"]
    vcray.calibrate(rated, head, metric="clutter")
    before = head.read_bytes()
    assert json.loads(before)["weights"] == weights  # With MKL, threads move the bias's last bit.
    with pytest.raises(vcray.VcrayError, match="give --overwrite"):
        vcray.calibrate(other, head, metric="clutter")
    with pytest.raises(vcray.VcrayError, match="is not a head"):
        vcray.calibrate(other, other / "ratings.csv", metric="clutter", overwrite=True)
    assert head.read_bytes() == before
    vcray.calibrate(other, head, metric="clutter", overwrite=True)
    assert head.read_bytes() != before


@pytest.mark.parametrize(
    ("count", "rating", "metric", "message"),
    [
        (19, int, "clutter", "at least 20 rated images, and there are 19"),
        (20, lambda _: 5, "clutter", "nothing to fit"),
        (20, int, "edge_density", "those with a head are clutter, perceived"),
    ],
)
def test_calibrate_says_why_it_cannot_fit(tmp_path, count, rating, metric, message):
    with pytest.raises(vcray.VcrayError, match=message):
        vcray.calibrate(write_rated(tmp_path, count, rating), tmp_path / "head", metric=metric)
    assert not (tmp_path / "head").exists()


def test_a_head_goes_to_s3_and_comes_back(rated, bucket):
    head = f"{bucket.uri}/head.json"
    vcray.calibrate(bucket.put_folder("rated", rated), head, metric="clutter")
    assert vcray.score_image(boxes(0, 3), head=head).clutter > 0.6


def test_without_torch_the_small_network_works_and_the_large_ones_extra_is_named(rated, tmp_path):
    folder = shutil.copytree(rated, tmp_path / "rated")
    write_files(folder, {"0.png": b"", "unrated.png": b""})
    script = "import sys; sys.modules['torch'] = None; from vcray.cli import main; main()"
    script = "import scipy.stats, sklearn.linear_model;" + script
    base = {"command": [sys.executable, "-c", script]}
    done = run("validate", folder, **base)
    assert "perceived" in done.stdout
    assert "compression_ratio" in done.stdout
    assert "without a rating: 1\nLeft out, images that failed (empty): 1" in done.stdout
    done = run("score", folder, "--head", "dinov2", "-o", tmp_path / "run", status=1, **base)
    assert "'.[perceived]'" in done.stderr
    assert not (tmp_path / "run").exists()
