"""A grid's folder. Trials write their losses and models, and the driver their rows."""

import re
import time

import pyarrow as pa

from vcray.captions.settings import GridSettings
from vcray.pipelines.captions.grid import tables
from vcray.pipelines.captions.grid.plan import Cell, spell_out
from vcray.pipelines.captions.inputs import Dataset
from vcray.pipelines.captions.model_folder import model_files
from vcray.storage.file import File, join
from vcray.storage.output import LOGS, Output, files_in, open_output
from vcray.storage.record import RECORD, RunRecord
from vcray.storage.stores import PathLike, store_of

KIND = "grid"
_OF_DATA = {"sizes": tables.sizes, "histogram": tables.histogram}
_FILES = [f"{name}.parquet" for name in (*_OF_DATA, *tables.BY_CELL)]
_OWN = re.compile("|".join(map(re.escape, [*_FILES, LOGS])))
_MODELS = "models"
_QUICK_SECONDS, _SHARE_OF_TIME = 0.5, 0.1


class GridFolder:
    """It holds every cell that any command has asked for."""

    def __init__(
        self, output: PathLike, settings: GridSettings, data: Dataset, overwrite: bool
    ) -> None:
        self.output = folder = Output(output, KIND, _OWN, settings, overwrite)
        self._data, self._has_news, self._due = data, False, 0.0
        folder.expect({data.location: len(data.table)}, {"data set": data.digest})
        if folder.earlier:
            both = spell_out(_union(settings, GridSettings.of(**folder.earlier.settings)), data)
            folder.record = folder.record.model_copy(update={"settings": both.model_dump()})
        self._rows: dict[str, dict[Cell, tables.Rows]] = {name: {} for name in tables.BY_CELL}
        for name, by_cell in self._rows.items():
            for row in (
                folder.read_table(name).to_pylist() if f"{name}.parquet" in folder.files else []
            ):
                by_cell.setdefault(Cell.of(row), []).append(row)

    @property
    def is_whole(self) -> bool:
        """Whether the last command ended, and no table has been lost since."""
        return self.output.is_finished(*_FILES)

    def has(self, cell: Cell) -> bool:
        """Whether a cell has its rows, from a trial that did not fail."""
        rows = self._rows["results"].get(cell)
        return bool(rows and not (rows[0].get("error") or "").startswith(tables.FAILED))

    def has_model(self, cell: Cell) -> bool:
        """Whether a cell's weights were kept."""
        record = RunRecord.find(model_of(self.output, cell)) if self.output.earlier else None
        return bool(record and record.finished)

    def table(self, name: str) -> pa.Table:
        """One of the tables with rows by cell, in an order that no timing changes."""
        rows = [row for _, of_cell in sorted(self._rows[name].items()) for row in of_cell]
        return pa.Table.from_pylist(rows, tables.BY_CELL[name])

    def begin(self) -> None:
        """Also remove the models of a grid that this one replaces."""
        if self.output.found and not self.output.earlier:
            self.output.claim.confirm()
            for file in _kept_models(self.output.location):
                store_of(file.location).delete(file.location)
        self.output.begin()

    def add(self, outcomes: list[tables.TrialRows]) -> None:
        """Take these trials' rows in place of any that their cells had."""
        for name, by_cell in self._rows.items():
            for cell, rows in outcomes:
                by_cell[cell] = [cell._asdict() | row for row in rows.get(name, [])]
        self._has_news = True
        self.write_rows_if_due()

    def write_rows_if_due(self) -> None:
        """At once, until the tables are so large that writing them would hold up the trials."""
        if time.monotonic() >= self._due:
            self.write_rows()

    def write_rows(self) -> None:
        """Store the tables with rows by cell, if they have changed."""
        if self._has_news:
            started, self._has_news = time.monotonic(), False
            for name in self._rows:
                self.output.write_table(name, self.table(name))
            seconds = time.monotonic() - started
            self._due = started + seconds / _SHARE_OF_TIME if seconds > _QUICK_SECONDS else 0

    def end(self, timings: dict[str, float]) -> None:
        """Describe the data set for the report, count the cells, and mark the grid finished."""
        for name, describe in _OF_DATA.items():
            self.output.write_table(name, describe(self._data))
        self.output.finish(tables.count_cells(self.table("trials")), timings)


def model_of(grid: Output, cell: Cell) -> str:
    """Where a cell's weights are kept."""
    return join(grid.location, f"{_MODELS}/{cell.name}")


def grid_files(folder: str) -> list[File]:
    """What vcray wrote in a grid's folder, but for its record."""
    return [*_kept_models(folder), *files_in(open_output(folder, KIND, _OWN, overwrite=True)[1])]


def _kept_models(grid: str) -> list[File]:
    """The files of each, and then its record."""
    store, models, files = store_of(grid), join(grid, _MODELS), list[File]()
    for folder in store.children(models) if store.stat(models) else ():
        if folder.is_folder and (record := store.stat(join(folder.location, RECORD))):
            files += [*model_files(folder.location), record]
    return files


def _union(one: GridSettings, other: GridSettings) -> GridSettings:
    axes = {name: getattr(one, name) + getattr(other, name) for name in ("task", "domain", "level")}
    most = {
        name: max(getattr(one, name), getattr(other, name)) for name in ("seeds", "keep_weights")
    }
    return one.model_copy(update=axes | most)
