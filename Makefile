PYTHON ?= python3
BIN := .venv/bin
REFERENCE := .venv-reference

.PHONY: demo test test-long lint bench install reference s3-server models caption-model heads importance-model img2dataset older-rays percentiles versions wheels

demo: .venv/.base
	$(BIN)/vcray demo

test: install
	$(BIN)/pytest

test-long: install img2dataset older-rays
	$(BIN)/pytest -m long

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: install reference
	$(REFERENCE)/bin/python -m benchmarks.kernel
	$(REFERENCE)/bin/python -m benchmarks.clutter
	$(BIN)/python -m benchmarks.paths
	$(BIN)/python -m benchmarks.pipeline
	$(BIN)/python -m benchmarks.pipeline --only folder tars --metric perceived
	$(BIN)/python -m benchmarks.scorer
	$(BIN)/python -m benchmarks.listing
	$(BIN)/python -m benchmarks.million
	$(BIN)/python -m benchmarks.nodes
	$(BIN)/python -m benchmarks.decoding
	$(BIN)/python -m benchmarks.perceived
	$(BIN)/python -m benchmarks.metrics
	$(BIN)/python -m benchmarks.matching
	$(BIN)/python -m benchmarks.keep_format
	$(BIN)/python -m benchmarks.galleries
	$(BIN)/python -m benchmarks.importance
	$(BIN)/python -m benchmarks.importance_coco
	$(BIN)/python -m benchmarks.captions
	$(BIN)/python -m benchmarks.builtin_captions
	$(BIN)/python -m benchmarks.hypernyms
	$(BIN)/python -m benchmarks.grid

# The demo needs only the base install, which has no torch.
.venv/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

install: .venv/.installed
.venv/.installed: .venv/.base
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The papers' own tools. They need a C++ compiler and NumPy 1, and so Python 3.11 or 3.12.
# visual-clutter pins old versions of its dependencies, and runs on these.
# pyarrow needs NumPy 2 from version 26 on, without saying so to pip.
reference: $(REFERENCE)/.installed
$(REFERENCE)/.installed: pyproject.toml
	$(PYTHON) -m venv $(REFERENCE)
	$(REFERENCE)/bin/pip install --quiet 'numpy<2' 'pyarrow<26' setuptools wheel opencv-python-headless --editable .
	$(REFERENCE)/bin/pip install --quiet --no-build-isolation 'numpy<2' pymeanshift colormath pyrtools
	$(REFERENCE)/bin/pip install --quiet --no-deps visual-clutter==1.0.7
	touch $@

# The earlier versions of Ray that vcray accepts, for a long test.
older-rays: .venv/rays/2.59 .venv/rays/2.60
.venv/rays/%: | .venv/.base
	$(BIN)/pip install --quiet --no-deps --target $@ 'ray==$*.*'

# A long test has it make shards. It needs older versions of webdataset and pandas than ours.
img2dataset: .venv-img2dataset/bin/img2dataset
.venv-img2dataset/bin/img2dataset:
	$(PYTHON) -m venv .venv-img2dataset
	.venv-img2dataset/bin/pip install --quiet img2dataset==1.47.0

# SeaweedFS, the S3 server that the tests and benchmarks start.
s3-server: .tools/bin/weed
.tools/bin/weed:
	micromamba create --quiet --yes --prefix $(CURDIR)/.tools --channel conda-forge seaweedfs

# The encoder that the tests fine-tune, DINOv2 and VGG16. The tests fetch them themselves
# where there is a network.
models: install
	$(BIN)/python -c "from transformers import AutoModel, AutoTokenizer; \
	[kind.from_pretrained('sentence-transformers/all-MiniLM-L6-v2') for kind in (AutoModel, AutoTokenizer)]"
	$(BIN)/python -c "from huggingface_hub import snapshot_download; \
	from vcray.complexity.metrics.perceived import MODEL, REVISION; \
	snapshot_download(MODEL, revision=REVISION, allow_patterns=['*.json', '*.safetensors'])"
	$(BIN)/hf download --quiet facebook/detr-resnet-50 config.json preprocessor_config.json model.safetensors
	$(BIN)/python -c "from vcray.complexity.learned.vgg16 import VGG16; VGG16.fetch()"

# Pins the nodes and the image to the versions in .venv, on which the tests run.
versions: install
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > .venv/tested.txt
	echo uv | $(BIN)/uv pip compile --quiet pyproject.toml - --upgrade \
	--extra aws --extra perceived --extra text \
	--constraint .venv/tested.txt --python-version 3.12 --python-platform x86_64-manylinux_2_39 \
	--only-binary :all: --no-annotate --custom-compile-command 'make versions' -o infra/versions.txt

# The base install's dependencies, so that the long tests can install vcray with no network.
wheels: install
	$(BIN)/pip download --quiet --constraint constraints.txt --dest .venv/wheels hatchling .

# Refits the caption model that ships in the package. Run it after changing the small network.
caption-model: install
	$(BIN)/python -m caption_model

# Refits the heads that ship in the package, but the small network's.
heads: install
	$(BIN)/vcray calibrate "$$VCRAY_TEST_DATA/savoias" --metric clutter \
	-o vcray/complexity/learned/clutter.json --overwrite
	$(BIN)/vcray calibrate "$$VCRAY_TEST_DATA/savoias" --metric sae \
	-o vcray/complexity/learned/sae.json --overwrite
	$(BIN)/vcray calibrate "$$VCRAY_TEST_DATA/savoias" "$$VCRAY_TEST_DATA"/rated/*/ --network dinov2 \
	-o vcray/complexity/learned/dinov2.json --overwrite

# What "busier than 80% of photographs" goes by. Run it whenever a head of perceived has changed.
percentiles: install
	$(BIN)/python -m network.percentiles "$$VCRAY_TEST_DATA/coco-mini"

# Refits the importance model that ships in the package.
importance-model: install
	$(BIN)/python -m benchmarks.importance_builtin fit
