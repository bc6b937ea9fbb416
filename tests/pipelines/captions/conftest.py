import pytest

import vcray
from tests.support.captions import small_encoder, write_tables
from tests.support.commands import call


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    vcray.split(*write_tables(folder, 400), folder / "set", test_share=0.25)
    return folder / "set"


@pytest.fixture(scope="session")
def training(dataset, tmp_path_factory):
    """The arguments of a short run. It has one thread, as each of two workers has on two cores."""
    base = small_encoder(tmp_path_factory.mktemp("base"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield ["train", dataset, "--base-model", base, "--epochs", 2, "--learning-rate", 3e-4]


@pytest.fixture(scope="session")
def trained(shared_ray, training, tmp_path_factory):
    """A model, and how the command that made it ended."""
    folder = tmp_path_factory.mktemp("model")
    return folder, call(*training, "-o", folder)


@pytest.fixture(scope="session")
def model(trained):
    return trained[0]
