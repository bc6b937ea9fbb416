"""The importance study of COCO's boxes, as a stage of the whole study."""

import json

import pytest

import vcray
from tests.support.coco_objects import made_up, write_coco
from vcray.pipelines.study.folder import StudyFolder
from vcray.pipelines.study.importance import ImportanceStages
from vcray.pipelines.study.run import _write_reports
from vcray.storage.record import RunRecord

DOG, CUP = ("dog", 10, 10, 90, 80), ("cup", 0, 0, 5, 5)


def study(root, coco):
    """A study of this stage alone."""
    folder = StudyFolder(str(root), None, overwrite=False)
    folder.begin()
    ImportanceStages(folder, str(coco), None, None).finish()
    folder.finish({}, {})
    return folder


def test_a_new_study_has_the_stage_and_an_older_one_only_on_request(shared_ray, tmp_path):
    coco = write_coco(tmp_path / "coco", *made_up(*[[DOG, CUP]] * 20))
    folder = study(tmp_path / "new", coco)
    assert len(vcray.query(folder.location, "FROM coco_importance_predictions")) == 40
    folder.ran["scores"], pages = "", {}
    _write_reports(folder, lambda run, page, scores: pages.update({run: scores}))
    assert pages[folder.stage("coco_importance")] == folder.stage("scores")

    old = tmp_path / "old"
    RunRecord(kind="study", settings={}, inputs={}, finished=True).write(str(old))
    assert [study(old, coco).ran for _ in range(2)] == [{}, {}]
    (tmp_path / "new/coco_importance").rename(old / "coco_importance")
    assert list(study(old, coco).ran) == ["coco_importance"]


@pytest.mark.parametrize(
    ("images", "has_boxes", "reason"),
    [
        ([[DOG, CUP]] * 20, False, "lacks 'bbox'"),
        ([[DOG, CUP]] * 9, True, "needs 10 images"),
        ([[CUP]] * 20, True, "nothing to learn"),
    ],
)
def test_a_study_goes_on_without_it_and_says_why_once(
    shared_ray, tmp_path, capsys, images, has_boxes, reason
):
    tables = made_up(*images)
    if not has_boxes:
        del tables[1][0]["bbox"]
    coco = write_coco(tmp_path / "coco", *tables)
    assert [study(tmp_path / "root", coco).ran for _ in range(2)] == [{}, {}]
    assert capsys.readouterr().err.count(reason) == 1
    assert json.loads((tmp_path / "root/_run.json").read_text())["finished"]
