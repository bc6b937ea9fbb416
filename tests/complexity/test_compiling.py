import os
import platform
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import llvmlite.binding as llvm
import pytest

import vcray
from tests.support.commands import run
from tests.support.pictures import encoded, photograph

PYTHON = [sys.executable, "-c"]
SEGMENT = """
import hashlib, sys, vcray
found = [
    vcray.segment(sys.argv[1], min_density=0, spatial_radius=radius, max_side=side)
    for radius, side in [(3, 0), (5, 60)]
]
print(hashlib.sha256(b"".join(r.labels.tobytes() + r.colors.tobytes() for r in found)).hexdigest())
"""
SHOW_LLVM = "print(*vcray.complexity.meanshift.filtering.filter_pixels.inspect_llvm().values())"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 CPU")


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("photo") / "photo.png"
    path.write_bytes(encoded(photograph(0, 300, 400)))
    return path


@pytest.fixture(scope="module")
def compiled(photo, tmp_path_factory):
    """One compilation for four tests: in a read-only install, for a CPU with no extensions."""
    home = tmp_path_factory.mktemp("home")
    install, source = home / "install", Path(vcray.__file__).parent
    shutil.copytree(source, install / "vcray", ignore=shutil.ignore_patterns("__pycache__"))
    for folder, _, _ in os.walk(install):  # A file in the cache folder's place stops root as well.
        Path(folder, "__pycache__").touch()
    env = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_DEBUG_CACHE": "1"}
    env |= {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    first, second = (
        run(script, photo, command=PYTHON, env=env, cwd=install)
        for script in (SEGMENT + SHOW_LLVM, SEGMENT)
    )
    regions, *code = (line for line in first.stdout.splitlines() if not line.startswith("[cache]"))
    return SimpleNamespace(home=home, first=first, second=second, regions=regions, code=code)


def test_a_cpu_with_no_extensions_gives_the_same_regions(photo, compiled):
    assert run(SEGMENT, photo, command=PYTHON).stdout.strip() == compiled.regions


@pytest.mark.long
@on_x86
def test_avx2_gives_the_same_regions(photo, compiled, tmp_path):
    haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    done = run(SEGMENT, photo, command=PYTHON, env=haswell | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert done.stdout.strip() == compiled.regions


def test_the_filter_compiles_to_vector_instructions_for_arm(compiled):
    code = "\n".join(compiled.code)
    code = code.replace("llvm.x86.atomic", "numba.atomic")  # Numba's own reference counting.
    module = llvm.parse_assembly(code)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    module.triple = "aarch64-unknown-linux-gnu"
    machine = llvm.Target.from_triple(module.triple).create_target_machine()
    module.data_layout = str(machine.target_data)
    assert "llvm.x86" not in code
    assert "fmla\tv" in machine.emit_assembly(module)


def test_a_read_only_install_compiles_once_into_the_users_cache(compiled):
    assert f"data saved to '{compiled.home}" in compiled.first.stdout
    assert "data loaded" in compiled.second.stdout
    assert "data saved" not in compiled.second.stdout


def test_only_the_first_count_says_that_it_is_compiling(compiled):
    assert compiled.first.stderr.count("Compiling for this processor") == 1
    assert not compiled.second.stderr
