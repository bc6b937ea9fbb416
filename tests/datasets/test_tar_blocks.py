import io
import tarfile
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from vcray.datasets.subsets.tar_blocks import END, TarBlocks

PARTS = st.sampled_from(["a", "b.jpg", "é", "x" * 70, "1 path=c\n", "caf\udce9"])
NAMES = st.lists(PARTS, min_size=1, max_size=4).map("/".join)
FILES = st.dictionaries(NAMES, st.integers(0, 1100).map(lambda size: b"\1" * size), max_size=6)
FORMATS = st.sampled_from([tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])


def write(files, kind):
    """With a folder first, and after each file a hard link to it."""
    written = {}
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w", format=kind) as tar:
        folder = tarfile.TarInfo("folder")
        folder.type = tarfile.DIRTYPE
        tar.addfile(folder)
        for name, data in files.items():
            file, link = tarfile.TarInfo(name), tarfile.TarInfo(f"{name}.link")
            file.size, file.mtime, link.type, link.linkname = len(data), 1.5, tarfile.LNKTYPE, name
            for info in (file, link):
                with suppress(ValueError):  # Too long for ustar.
                    tar.addfile(info, io.BytesIO(data))
                    written[info.name] = data
    return content.getvalue(), written


@given(FILES, FORMATS, st.randoms())
def test_any_of_a_tars_files_make_a_tar_that_tarfile_reads_alike(files, kind, random):
    content, written = write(files, kind)
    wanted = {name: data for name, data in written.items() if random.random() < 0.6}
    assert list(TarBlocks(io.BytesIO(content))) == list(written)
    source = TarBlocks(io.BytesIO(content))
    copy = b"".join(source.stored() for name in source if name in wanted) + END
    with tarfile.open(fileobj=io.BytesIO(copy)) as tar:
        assert {info.name: tar.extractfile(info).read() for info in tar} == wanted


@given(FILES, FORMATS, st.integers(0, 4000), st.binary(max_size=3))
def test_damage_is_a_read_error_or_does_no_harm(files, kind, place, noise):
    content, written = write(files, kind)
    source = TarBlocks(io.BytesIO(content[:place] + noise + content[place + 3 :]))
    with suppress(tarfile.ReadError):
        assert len([source.stored() for _ in source]) <= len(written)
