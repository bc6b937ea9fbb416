import json
import shutil

import pyarrow as pa

import vcray
from tests.support.browser import PHONE, opened
from tests.support.stored_runs import store_run
from vcray.storage import dataset
from vcray.storage.record import RunRecord

MARKUP = "<script>alert(1)</script>" + "x" * 200


def test_a_data_set_a_model_predictions_and_a_study_have_pages_that_fit_a_phone(tmp_path):
    captions = [
        {"image": str(n // 2), "caption": f"{n:02} {MARKUP}", "target": n // 2 / 20}
        | {"split": "train" if n < 30 else "val", "label": {0: 0, 14: 1}.get(n // 2)}
        | {"domains": ["person"] * (n < 4) + ["food"]}
        for n in range(40)
    ]
    table = pa.Table.from_pylist(captions, dataset.SCHEMA)
    root = store_run(tmp_path, "study", {}, settings={"grid": {"level": [0, 1]}})
    store_run(root / "dataset", "split", {"captions": table})
    predictions = pa.table({"caption": ["low", MARKUP, ""], "prediction": [0.25, 0.75, None]})
    store_run(root / "predicted", "predict", {"predictions": predictions})
    model = root / "models/classification"
    record = RunRecord(kind="train", settings={"task": "classification"}, inputs={})
    record.finish({"captions": 30}, {}).write(str(model))
    epochs = [{"epoch": n, "loss": 1 / n, "accuracy": (0.7, 0.9, 0.8)[n - 1]} for n in (1, 2, 3)]
    history = {"recipe": {"learning_rate": 2e-5}, "epochs": epochs}
    (model / "_training.json").write_text(json.dumps(history))

    expected = {
        root / "dataset": [
            "40 captions for 20 images",
            "train 15 30 2 2 0.350 val 5 10 0 0 0.850",
            "person 2 4 0 2 0.025",
            f"The highest 0.700 28 {MARKUP}",
        ],
        model: ["90.0%", "2 of 3", "2 kept 0.5000 0.900", "learning rate 2e-05"],
        root / "predicted": ["for 2 captions", "The lowest 0.250 low", f"highest 0.750 {MARKUP}"],
        root: ["captions 40 rows", "classification_epochs 3 rows", "--grid level 0, 1"],
    }
    for folder in expected:
        vcray.report(folder)
    with opened(root / "_report.html", PHONE) as first:
        page = first.context.browser.new_page(viewport=first.viewport_size, offline=True)
        for folder, texts in expected.items():
            page.goto((folder / "_report.html").as_uri())
            shown = " ".join(page.inner_text("main").split())
            assert [text for text in texts if text not in shown] == []
            assert page.evaluate("[...document.images].every(i => i.naturalWidth)")
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
            assert page.locator("script").count() == 0


def test_an_importance_study_of_a_few_scenes_names_no_winner(small_study, tmp_path):
    folder = shutil.copytree(small_study, tmp_path / "run")
    record = RunRecord.find(str(folder))
    record.finish(record.counts | {"test_scenes": 20}, record.timings).write(str(folder))
    vcray.report(folder)
    with opened(folder / "_report.html") as page:
        (finding,) = page.locator("#findings li").all_inner_texts()
    assert "With 20 test scenes, this study is too small" in finding
