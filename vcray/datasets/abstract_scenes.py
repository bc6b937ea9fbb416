"""Abstract Scenes in its official layout, on disk or S3."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

import numpy as np
from PIL import Image
from pydantic import BaseModel, TypeAdapter, ValidationError

from vcray.datasets.images.names import kind_by_suffix
from vcray.datasets.text import decode, parse_json
from vcray.errors import UsageError, VcrayError
from vcray.importance.arrays import Ints
from vcray.importance.clip_art.drawing import draw
from vcray.importance.clip_art.pieces import PIECES
from vcray.importance.clip_art.scenes import MOST_OBJECTS, ClipArt, Placed, place
from vcray.importance.scenes import DescribedScene, Sentences
from vcray.storage.file import File, join
from vcray.storage.stores import PathLike, find, locate, store_of

_Line = tuple[int, str]
_WAYS_OUT = (
    "A study learns from Abstract Scenes or from COCO's annotations. "
    "To rank the objects in photographs, give --model builtin."
)


class _Caption(BaseModel):
    image_id: str | int
    caption: str


class AbstractScenes:
    """A data set, named by its folder or by the file of scenes in it. Each part is read at need."""

    def __init__(self, path: PathLike) -> None:
        location = locate(path)
        if kind_by_suffix(location) == "image":
            raise UsageError(f"{location} is an image. {_WAYS_OUT}")
        self._store = store_of(location)
        self._contents: dict[File, bytes] = {}
        found = find(location)
        self.folder = location if found.is_folder else location.rpartition("/")[0]
        files = self._files(location, "scenes*.txt") if found.is_folder else [found]
        if not files:
            raise VcrayError(f"{location} has no Scenes_*.txt. {_WAYS_OUT}")
        if len(files) > 1:
            raise VcrayError(f"{location} has both {files[0].name} and {files[1].name}. Name one.")
        self.file = files[0]
        self.location = self.file.location

    @cached_property
    def scenes(self) -> ClipArt:
        """The layouts. A scene's number is its position in the file."""
        lines = self._lines(self.file)
        top = next(lines, (1, ""))
        with _blame(self.file, top):
            (total,) = _whole_numbers(top[1].split(), "the number of scenes")
        classes, sizes, objects = list[int](), list[int](), list[Placed]()
        for line in lines:
            with _blame(self.file, line):
                scene_class, size = _whole_numbers(line[1].split(), "a scene's class", "its size")
                if size > MOST_OBJECTS:
                    raise ValueError(f"a scene may have at most {MOST_OBJECTS} objects")
                members = list(islice(lines, size))
                if len(members) < size:
                    raise ValueError(f"the file ends after {len(members)} of this scene's objects")
            for member in members:
                with _blame(self.file, member):
                    objects.append(_object(member[1].split()))
            classes.append(scene_class)
            sizes.append(size)
        with _blame(self.file, top):
            if len(sizes) != total:
                raise ValueError(f"the file has {len(sizes):,} scenes, not {total:,}")
        return ClipArt.of(classes, sizes, objects)

    @cached_property
    def sentences(self) -> Sentences:
        """The sentences of every file in SimpleSentences. One with no text is left out."""
        total = len(self.scenes.sizes)
        scenes, texts = [], []
        for file in self._sentence_files:
            for line in self._lines(file):
                fields = line[1].split(None, 2)
                with _blame(file, line):
                    scene, _ = _whole_numbers(fields[:2], "a scene's number", "a sentence's number")
                    if scene >= total:
                        raise ValueError(f"the scenes are numbered from 0 to {total - 1}")
                if len(fields) > 2:
                    scenes.append(scene)
                    texts.append(fields[2].strip())
        if not texts:
            raise VcrayError(
                f"{self.folder} has no sentences in SimpleSentences/*.txt to learn from. "
                "To rank scenes without sentences, give --model RUN."
            )
        return Sentences(np.array(scenes), texts)

    @cached_property
    def described(self) -> list[DescribedScene]:
        """The scenes of abstract48S.json, if it is there. They hold what their sentences name."""
        by_scene: dict[str | int, list[str]] = {}
        for file in self._agreement_files:
            entries = parse_json(self._read(file), file.location)
            try:
                captions = TypeAdapter(list[_Caption]).validate_python(entries)
            except ValidationError as error:
                problem = error.errors()[0]
                where = "".join(f"[{part!r}] " for part in problem["loc"])
                raise VcrayError(f"{file.location}: {where}{problem['msg']}.") from None
            for caption in captions:
                by_scene.setdefault(caption.image_id, []).append(caption.caption)
        return [
            DescribedScene(ClipArt.vocabulary.named_in(texts), texts) for texts in by_scene.values()
        ]

    def pictures(self, scenes: Ints) -> list[Image.Image | None]:
        """These scenes, if Pngs has their clip art."""
        return [draw(self.scenes.take(np.array([number])), self.clip_art) for number in scenes]

    def clip_art(self, png: str) -> Image.Image | None:
        """A picture in Pngs, if it is there."""
        if not (file := self._pngs.get(png)):
            return None
        try:
            return Image.open(io.BytesIO(self._read(file)), formats=["PNG"]).convert("RGBA")
        except OSError, SyntaxError, Image.DecompressionBombError:
            raise VcrayError(f"{file.location} cannot be read as a PNG file.") from None

    def digest(self) -> str:
        """Changes whenever a scene or a sentence does, or clip art comes or goes."""
        digest = hashlib.sha256(repr(list(self._pngs)).encode())
        for file in (self.file, *self._sentence_files, *self._agreement_files):
            digest.update(hashlib.sha256(self._read(file)).digest())
        return digest.hexdigest()

    def _read(self, file: File) -> bytes:
        if file not in self._contents:
            self._contents[file] = self._store.read(file)
        return self._contents[file]

    @cached_property
    def _pngs(self) -> dict[str, File]:
        return {file.name: file for file in self._files(join(self.folder, "Pngs"), "*.png")}

    @cached_property
    def _sentence_files(self) -> list[File]:
        return self._files(join(self.folder, "SimpleSentences"), "*.txt")

    @cached_property
    def _agreement_files(self) -> list[File]:
        return self._files(self.folder, "abstract48s.json")

    def _files(self, folder: str, pattern: str) -> list[File]:
        found = self._store.stat(folder)
        files = self._store.children(folder) if found and found.is_folder else []
        return [
            file
            for file in files
            if fnmatchcase(file.name.lower(), pattern)
            and file.name[0] != "."
            and not file.is_folder
        ]

    def _lines(self, file: File) -> Iterator[_Line]:
        lines = enumerate(io.StringIO(decode(self._read(file), file.location), newline=None), 1)
        return (line for line in lines if not line[1].isspace())


@contextmanager
def _blame(file: File, line: _Line) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        text = " ".join(line[1].split())[:80]
        raise VcrayError(f"{file.location}, line {line[0]}: {error}. It reads {text!r}.") from None


def _whole_numbers(fields: list[str], *names: str) -> list[int]:
    if len(fields) != len(names) or not all(f.isdecimal() and len(f) < 19 for f in fields):
        raise ValueError(f"expected {' and '.join(names)}")
    return list(map(int, fields))


def _object(fields: list[str]) -> Placed:
    try:
        category, index, x, y, depth, flip = map(float, fields[1:])
    except ValueError:
        raise ValueError("expected an object: png, category, index, x, y, depth, flip") from None
    placed = place(fields[0], x, y, depth, flip)
    piece = PIECES[placed.piece]
    if (category, index) != (piece.category, piece.number):
        raise ValueError(f"{piece.png} has category {piece.category} and index {piece.number}")
    return placed
