import os
import platform
import shutil
import sys
from pathlib import Path

import llvmlite.binding as llvm
import pytest

import vcray
from tests.support.commands import run
from tests.support.pictures import encoded, photograph

PYTHON = [sys.executable, "-c"]
SEGMENT = """
import hashlib, sys, vcray
regions = vcray.segment(sys.argv[1], min_density=0)
print(hashlib.sha256(regions.labels.tobytes() + regions.colors.tobytes()).hexdigest())
"""
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 CPU")


@pytest.fixture
def photo(tmp_path):
    (path := tmp_path / "photo.png").write_bytes(encoded(photograph(0, 300, 400)))
    return path


@on_x86
@pytest.mark.parametrize(("cpu", "features"), [("haswell", "+avx2,+fma"), ("generic", "")])
def test_every_instruction_set_gives_the_same_regions(photo, tmp_path, cpu, features):
    older = {
        "NUMBA_CPU_NAME": cpu,
        "NUMBA_CPU_FEATURES": features,
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    here = run(SEGMENT, photo, command=PYTHON).stdout
    assert run(SEGMENT, photo, command=PYTHON, env=older).stdout == here


def test_the_filter_compiles_to_vector_instructions_for_arm(photo, tmp_path):
    script = (
        SEGMENT
        + "print(*vcray.complexity.meanshift.filtering.filter_pixels.inspect_llvm().values())"
    )
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    code = run(script, photo, command=PYTHON, env=generic).stdout.partition("\n")[2]
    code = code.replace("llvm.x86.atomic", "numba.atomic")  # Numba's own reference counting.
    module = llvm.parse_assembly(code)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    module.triple = "aarch64-unknown-linux-gnu"
    machine = llvm.Target.from_triple(module.triple).create_target_machine()
    module.data_layout = str(machine.target_data)
    assert "llvm.x86" not in code
    assert "fmla\tv" in machine.emit_assembly(module)


def test_a_read_only_install_compiles_once_into_the_users_cache(photo, tmp_path):
    install = tmp_path / "install"
    source = Path(vcray.__file__).parent
    shutil.copytree(source, install / "vcray", ignore=shutil.ignore_patterns("__pycache__"))
    for folder, _, _ in os.walk(install):  # A file in the cache folder's place stops root as well.
        Path(folder, "__pycache__").touch()
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    first, second = (run(SEGMENT, photo, command=PYTHON, env=home, cwd=install) for _ in range(2))
    assert f"data saved to '{tmp_path}" in first.stdout
    assert "data loaded" in second.stdout
    assert "data saved" not in second.stdout
