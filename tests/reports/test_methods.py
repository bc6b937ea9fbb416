"""The paragraph for a paper's Methods, and its references."""

import re
from pathlib import Path

import pytest

import vcray
from tests.support.pictures import png, write_files
from tests.support.stored_runs import scored_run
from vcray.complexity.learned.head import shipped_head
from vcray.complexity.metrics import ALWAYS, metric_names
from vcray.complexity.settings import ScoreSettings
from vcray.reports import references
from vcray.reports.methods import methods_of
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder

WORKS = [work for work in vars(references).values() if isinstance(work, references.Citation)]


def methods(folder, columns, heads=(), format_version=2, **settings):
    for head in heads:
        (folder / f"_head-{head.metric}.json").write_bytes(head.to_bytes())
    record = RunRecord(
        format_version=format_version,
        vcray_version="1.2.3",
        kind="score",
        settings=ScoreSettings(**settings).model_dump(exclude_unset=True),
        inputs={},
        digests={head.metric: head.digest for head in heads},
    )
    return methods_of(RunFolder(folder), record, columns)


@pytest.mark.parametrize("metric", [*metric_names(), "distinct_regions"])
def test_every_metric_is_described_and_the_references_are_those_cited(tmp_path, metric):
    described = methods(tmp_path, [metric], [*filter(None, [shipped_head(metric)])], max_side=0)
    assert len(described.sentences) > len(methods(tmp_path, [], max_side=0).sentences)
    cited = re.findall(r"\((\w+)[^(),]*, (\d{4}|n\.d\.)\)", described.paragraph)
    in_list = [
        re.match(r"(\w+).*?\((\d{4}|n\.d\.)\)", line).groups() for line in described.references
    ]
    assert sorted(set(cited)) == sorted(in_list)
    assert described.bibtex.count("@") == len(in_list)


def test_the_paragraph_has_the_runs_own_version_and_settings(tmp_path):
    text = methods(tmp_path, ALWAYS, spatial_radius=5, color_threshold=2.5, max_side=800).paragraph
    for part in ("vcray 1.2.3", "radius of 5,", "within 2.5 in colour", "to 800 pixels", "sRGB"):
        assert part in text
    assert text.count("Distinct regions") == 1


def test_a_run_of_the_first_format_is_described_as_it_was_made(tmp_path):
    text = methods(tmp_path, ALWAYS, format_version=1).paragraph
    assert "profiles were ignored" in text
    assert "pieces" not in text


def test_a_head_is_credited_to_the_ratings_that_it_was_fitted_to(tmp_path):
    large = shipped_head("perceived", "dinov2")
    text = methods(tmp_path, ["perceived"], [large]).paragraph
    assert "DINOv2-small (Oquab et al., 2023)" in text
    assert "MultiPic (Duñabeitia et al., 2018)" in text
    own = large.model_validate(large.model_dump() | {"bias": 1.0, "categories": {"all": 64}})
    text = methods(tmp_path, ["perceived"], [own]).paragraph
    assert "our own ratings of 64 images" in text
    assert "SAVOIAS" not in text


def test_a_reference_is_written_as_apa_writes_it():
    assert references.ROSENHOLTZ.in_full == (
        "Rosenholtz, R., Li, Y., & Nakano, L. (2007). Measuring visual clutter. "
        "Journal of Vision, 7(2), 17. https://doi.org/10.1167/7.2.17"
    )
    assert "Huang, P.-Y., Li, S.-W." in references.DINOV2.in_full
    assert "Sharma, V., … Bojanowski, P. (2023)" in references.DINOV2.in_full


def test_bibtex_is_ascii_with_balanced_braces_and_keys_of_its_own():
    for work in WORKS:
        assert work.bibtex.isascii()
        assert work.bibtex.count("{") == work.bibtex.count("}")
        assert not re.search(r"(?<!\\)[&%#]", work.bibtex)
    assert len({work.bibtex.partition(",")[0] for work in WORKS}) == len(WORKS)


def test_a_runs_report_has_the_methods_and_the_bibtex(tmp_path):
    images = write_files(tmp_path / "in", {f"{n}.png": png(n) for n in range(3)})
    run = scored_run(tmp_path / "run", images, only=["perceived", "subband_entropy"])
    page = Path(vcray.report(run)).read_text()
    assert "Subband entropy (Rosenholtz et al., 2007)" in page
    assert "ratings of SAVOIAS (Saraee et al., 2020), MultiPic" in page
    assert "@article{rosenholtz2007," in page
    assert "Comaniciu" not in page
