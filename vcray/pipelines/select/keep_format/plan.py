"""From the picked rows to the tasks and the small files that make up the output."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from vcray.datasets.columns import free_names
from vcray.datasets.images.entry import escaped
from vcray.datasets.images.lists import links_in
from vcray.datasets.images.names import kind_by_suffix, kind_of
from vcray.datasets.subsets.arrow import cut_descriptions, is_description
from vcray.datasets.subsets.card import CARD, Card
from vcray.datasets.subsets.companions import note_on_strays
from vcray.datasets.subsets.folders import cut_folder
from vcray.datasets.subsets.parquet import name_beside
from vcray.datasets.subsets.picks import Picks
from vcray.datasets.subsets.shards import Series, Source, is_counted, series_of
from vcray.pipelines.select.folder import SCORES
from vcray.pipelines.select.keep_format.picked import Picked
from vcray.pipelines.select.keep_format.source import find_data_set
from vcray.pipelines.select.keep_format.tasks import Copy, Rewrite, Task
from vcray.storage.export import table_bytes
from vcray.storage.record import RECORD

_FILES_IN_A_TASK = 1000
_BYTES_LIKE_A_FILE = 100_000  # Copying these takes as long as it does to make a file.


class Plan:
    """It holds the rows of folders and zips, but those of only a few shards at a time."""

    def __init__(self, run: str, picked: Picked, *, keep_shards: bool) -> None:
        self._picked = picked
        in_folders = {
            file: rows for file, rows in picked.by_file() if kind_by_suffix(file) in (None, "zip")
        }
        self._loose = in_folders.get("", picked.rows.schema.empty_table())
        archives = [count.file for count in picked.counts if count.file and count.picked_images]
        self.data = data = find_data_set(run, archives, self._loose["key"].to_pylist())
        card = Card(data.read(CARD) if CARD in data.files else b"")
        self._series = {} if keep_shards else self._series_to_even(card)

        self.files: dict[str, bytes] = {}
        """The small files, by name."""
        self._cut_folders(in_folders)
        origins = {name: name for name in sorted({*self._copied, *self.files} - {CARD})}
        for name in map(data.name_of, archives):
            series = self._series.get(series_of(name))
            if not (series and series.names[0] in origins):
                origins |= dict.fromkeys(series.names if series else [name], name)
        self.files |= cut_descriptions(data.files, data.read, list(origins), picked.digest)
        if CARD in self._copied:
            self._copied.remove(CARD)
            self.files[CARD] = card.cut(origins, pa.schema(picked.rows.schema.field("scores").type))
        names = (*map(data.name_of, archives), *self._copied)
        self.bytes_to_read = sum(data.files[name].size + _BYTES_LIKE_A_FILE for name in names)

    def tasks(self) -> Iterator[Task]:
        """Call this once."""
        for location, rows in self._picked.by_file():
            if location:
                picks = Picks(self.data.files[name := self.data.name_of(location)], rows)
                series = self._series.get(series_of(name))
                yield from map(Rewrite._make, series.add(picks) if series else [(name, [picks])])
        yield from self._copies()

    def _series_to_even(self, card: Card) -> dict[tuple[str, ...], Series]:
        """Not where that would mix splits, or put two samples of one name into a tar."""
        groups = defaultdict(list)
        for count in self._picked.counts:
            source = Source(self.data.name_of(count.file), count.samples, count.picked_samples)
            groups[series_of(source.name)].append(source)
        repeating = {series_of(self.data.name_of(file)) for file in self._picked.repeating}
        return {
            key: Series(sources)
            for key, sources in groups.items()
            if is_counted(sources)
            and key not in repeating
            and len({card.splits_of(source.name) for source in sources}) == 1
        }

    def _cut_folders(self, in_folders: dict[str, pa.Table]) -> None:
        """Metadata beside a zip names its images as if it had been unpacked there."""
        data, places = self.data, dict[str, int]()
        rows = pa.concat_tables([self._loose[:0], *in_folders.values()])
        sources, keys = rows["source"].to_pylist(), rows["key"].to_pylist()
        names = [data.name_of(source) for source in sources]
        for place, (name, key, source) in enumerate(zip(names, keys, sources, strict=True)):
            if key != source:
                folder = name[: name.rfind("/", 0, name.find("!/")) + 1]
                names_in_zip = (folder + key, name.replace("!/", "/", 1))
                places |= {other: place for other in names_in_zip if other not in data.files}
            else:
                places[name] = place
        scores = pa.Table.from_struct_array(rows["scores"])
        cut = cut_folder(data.root, data.files, data.read, places, scores, self._lists())
        self._copied = cut.copied | cut.about_all if data.is_whole else cut.copied
        self.files, self._strays = cut.rewritten, cut.strays
        if rows:
            table = scores.add_column(0, "file", pa.array(map(escaped, names), pa.string()))
            self.files[free_names([SCORES], cut.copied)[SCORES]] = table_bytes(table, SCORES)

    def _lists(self) -> set[str]:
        """The files that may have named the loose images: inputs, and tables without images."""
        if not self._loose:
            return set()
        return {name for name in self._unscored() if kind_of(name) == "parquet"} | self.data.lists

    def _unscored(self) -> set[str]:
        """The tables and archives that hold no image, but for img2dataset's and vcray's own."""
        files = self.data.files
        with_images = {self.data.name_of(count.file) for count in self._picked.counts}
        runs = tuple(name.removesuffix(RECORD) for name in files if name.endswith(f"/{RECORD}"))
        return {
            name
            for name in files.keys() - with_images - set(map(name_beside, with_images))
            if kind_of(name) not in (None, "image")
            if "/_" not in f"/{name}" and not name.startswith(runs)
        }

    def notes(self) -> list[str]:
        """For the user. A run's folder may lie in the data set, and is no part of it."""
        strays = [
            name
            for name in {*self._strays, *(self._unscored() - self._copied - self._lists())}
            if self.data.is_whole or name in self.data.lists
            if name not in self.files and "/_" not in f"/{name}" and not is_description(name)
        ]
        return [*note_on_strays(strays, self.data.root), *self._notes_on_mixed_tables()]

    def _notes_on_mixed_tables(self) -> Iterator[str]:
        """A table with images of its own is cut by those alone."""
        for count in self._picked.counts if self._loose else ():
            file = self.data.files.get(self.data.name_of(count.file))
            if file and kind_of(file.name) == "parquet" and links_in(file, is_list=False).paths:
                yield (
                    f"Left out the rows of {file.location} that hold only a path, as others hold "
                    f"bytes. Their picked images are copied, and named in {SCORES}."
                )
                return

    def _copies(self) -> Iterator[Copy]:
        sources, versions = self._loose["source"].to_pylist(), self._loose["version"].to_pylist()
        places = {self.data.name_of(source): place for place, source in enumerate(sources)}
        names = iter(sorted(self._copied))
        while files := {name: self.data.files[name] for name in islice(names, _FILES_IN_A_TASK)}:
            images = {places[name]: file for name, file in files.items() if name in places}
            touched = [place for place, file in images.items() if file.version != versions[place]]
            yield Copy(files, len(images), self._loose.take(pa.array(touched, pa.int64())))
