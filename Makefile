PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
REFERENCE := .venv-reference
INSTALL_IN := $(BIN)/uv pip install --quiet --python

.PHONY: demo test test-long lint bench install reference s3-server models network caption-model heads importance-model img2dataset older-rays percentiles versions wheels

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
	$(BIN)/python -m benchmarks.release

# The demo needs only the base install, which has no torch.
.venv/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(INSTALL_IN) .venv --constraint constraints.txt --editable .
	touch $@

install: .venv/.installed
.venv/.installed: .venv/.base
	$(INSTALL_IN) .venv --constraint constraints.txt --editable '.[dev]'
	touch $@

# The papers' own tools, which need a C++ compiler. pymeanshift is under the GPL, so they have an
# environment of their own. visual-clutter pins old versions of its dependencies, and runs on these.
reference: $(REFERENCE)/.installed
$(REFERENCE)/.installed: .venv/.base
	$(PYTHON) -m venv $(REFERENCE)
	$(INSTALL_IN) $(REFERENCE) --constraint constraints.txt setuptools pyrtools --editable .
	CPPFLAGS="-include '$(CURDIR)/infra/pymeanshift_numpy2.h'" \
	$(INSTALL_IN) $(REFERENCE) --no-build-isolation pymeanshift==0.2.2
	$(INSTALL_IN) $(REFERENCE) --no-deps visual-clutter==1.0.7
	touch $@

# The earlier versions of Ray that vcray accepts, for a long test.
older-rays: .venv/rays/2.59 .venv/rays/2.60
.venv/rays/%: | .venv/.base
	$(INSTALL_IN) .venv --no-deps --target $@ 'ray==$*.*'

# A long test has it make shards. It needs older versions of webdataset and pandas than ours.
img2dataset: .venv-img2dataset/bin/img2dataset
.venv-img2dataset/bin/img2dataset: | .venv/.base
	$(PYTHON) -m venv .venv-img2dataset
	$(INSTALL_IN) .venv-img2dataset img2dataset==1.47.0 standard-imghdr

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
	--extra aws --extra azure --extra gcs --extra hf --extra detect --extra perceived --extra text \
	--constraint .venv/tested.txt --python-version 3.14 --python-platform x86_64-manylinux_2_39 \
	--only-binary :all: --no-annotate --custom-compile-command 'make versions' -o infra/versions.txt

# The base install's dependencies, so that the long tests can install vcray with no network.
wheels: install
	$(BIN)/pip download --quiet --constraint constraints.txt --dest .venv/wheels hatchling .

# Trains the small network, and puts it into the package. docs/network.md says how.
network: install
	for step in gather draw label train check ship; do \
	$(BIN)/python -m network $$step build/network || exit; done
	$(MAKE) percentiles caption-model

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
