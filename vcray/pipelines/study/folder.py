"""A study's folder: a run folder for each stage, and a record of which of them are the study's."""

import hashlib
import re
from collections.abc import Callable
from functools import partial
from itertools import count

from vcray.errors import DifferentRunError, SupersededError
from vcray.pipelines.study.settings import StudySettings
from vcray.progress import say
from vcray.storage.catalog import COCO_IMPORTANCE, STAGES
from vcray.storage.claim import Claim
from vcray.storage.file import File, join
from vcray.storage.output import Output
from vcray.storage.record import RunRecord, record_of
from vcray.storage.replacement import Replacement
from vcray.storage.run_folder import REPORT

KIND, REPORTS = "study", "reports"
_REDOING, _ATTEMPTS = "_redoing", 4
_FOLDERS = frozenset({stage.partition("/")[0] for stage in STAGES} | {REPORTS, _REDOING})


class StudyFolder:
    """Each stage keeps its own record, and so knows by itself what it still has to do.

    In the study's record, `timings` names the stages that are its own to redo, and `digests`
    the record of each stage as it was when the study last finished.
    """

    def __init__(self, location: str, settings: StudySettings | None, overwrite: bool) -> None:
        self.location, self._overwrite = location, overwrite
        own = re.compile(re.escape(REPORT))
        output = Output(location, KIND, own, None, overwrite, _FOLDERS)
        earlier, self._claim, self._is_claimed = output.found, output.claim, False
        self._record = earlier or RunRecord(kind=KIND, settings={}, inputs={})
        # To forget the settings file must not cost the models.
        self.settings = settings or StudySettings.of(**{} if overwrite else self._record.settings)
        self._timings = {n: s for n, s in self._record.timings.items() if not self._is_taken(n)}
        self.ran: dict[str, str] = {}
        """The digest of the record of each stage that has been through `run`."""
        self.has_coco_importance = (
            overwrite
            or not earlier
            or COCO_IMPORTANCE in self._timings
            or self.has_finished(COCO_IMPORTANCE)
        )
        """A study that began without that stage does not gain it unasked."""

    def is_finished(self, inputs: list[str]) -> bool:
        """Whether this very study has ended before, perhaps before some settings existed."""
        return (
            self._record.finished
            and not self._overwrite
            and StudySettings.of(**self._record.settings).as_recorded()
            == self.settings.as_recorded()
            and self._record.inputs.keys() >= set(inputs)
        )

    def stage(self, name: str) -> str:
        """Where a stage's run is."""
        return join(self.location, name)

    def begin(self) -> None:
        """Take the study over. A run that another command made in it is used, but never redone."""
        new = [name for name in STAGES if self._overwrite or not self._record_of(name)]
        self._timings |= dict.fromkeys(new, 0.0)
        if not self.has_coco_importance:
            self.leave_out(COCO_IMPORTANCE)
        self._write(finished=False)
        self._is_claimed = True

    def run[Result](self, name: str, stage: Callable[..., Result]) -> Result:
        """Call `stage(output=, overwrite=)`, afresh if other settings or data filled its folder."""
        fill = partial(self._fill, stage, self.stage(name))
        try:
            result = fill(self._overwrite)
        except DifferentRunError as error:
            self._begin_redo(name, error)
            result = fill(True)
        self._note(name)
        return result

    def run_keeping_earlier[Result](
        self,
        name: str,
        stage: Callable[..., Result],
        own_files: Callable[[str], list[File]],
        is_complete: Callable[[Result], bool] = lambda _result: True,
    ) -> Result:
        """As `run`, but a redo goes to another folder, and replaces the run once it is complete."""
        target = self.stage(name)
        new = Replacement(target, self.stage(f"{_REDOING}/{name.split('/')[-1]}"), own_files)
        if (earlier := self._record_of(name)) and new.is_half_swapped(earlier):
            new.swap(earlier)
        if not (earlier and self._overwrite):
            try:
                result = self._fill(stage, target, self._overwrite)
            except DifferentRunError as error:
                self._begin_redo(name, error)
            else:
                new.discard()  # The settings have been changed back.
                self._note(name)
                return result

        say(f"The earlier run stays until the new one, in {new.location}, is complete.")
        earlier = self._record_of(name)
        try:
            result = self._fill(stage, new.location, self._overwrite)
        except DifferentRunError:  # A redo that was interrupted, and is itself out of date.
            result = self._fill(stage, new.location, True)
        if is_complete(result):
            self._claim.confirm()
            Claim(target, earlier).confirm()
            new.swap(earlier or record_of(new.location))
            result = self._fill(stage, target, False)  # It only reads the run, from its new place.
        else:
            say(f"The new run is not complete, so {target} still holds the earlier one.")
        self._note(name)
        return result

    def leave_out(self, name: str) -> None:
        """The stage is no part of this study."""
        self._timings.pop(name, None)
        self.ran.pop(name, None)

    def has_finished(self, name: str) -> bool:
        """Whether a stage's folder holds a finished run."""
        return bool((record := self._record_of(name)) and record.finished)

    def has_changed(self, name: str) -> bool:
        """Whether a stage that ran has been written to since the study last finished."""
        return self.ran[name] != self._record.digests.get(name)

    def finish(self, inputs: dict[str, int], counts: dict[str, int]) -> None:
        """Mark the study as ended. Nothing is written if nothing has changed."""
        if self._is_claimed or any(map(self.has_changed, self.ran)):
            self._timings = {name: s for name, s in self._timings.items() if self._record_of(name)}
            self._write(inputs=inputs, digests=self.ran, counts=counts, finished=True)

    def _fill[Result](self, stage: Callable[..., Result], output: str, overwrite: bool) -> Result:
        for attempt in count(1):
            self._claim.confirm()
            try:
                result = stage(output=output, overwrite=overwrite)
                break
            except SupersededError:  # By an earlier study that has yet to see that it should stop.
                if attempt >= _ATTEMPTS or not self._is_claimed:
                    raise
        return result

    def _begin_redo(self, name: str, difference: DifferentRunError) -> None:
        if self._overwrite or name not in self._timings:
            raise difference
        say(f"Redoing it, since {str(difference).splitlines()[0]}")
        if not self._is_claimed:  # Else a kill would leave its work looking like another's.
            self.begin()

    def _note(self, name: str) -> None:
        record = self._record_of(name)
        self.ran[name] = _digest(record) if record else ""
        if record and name in self._timings:
            self._timings[name] = round(sum(record.timings.values()), 3)

    def _is_taken(self, name: str) -> bool:
        """Whether another command has finished a run in a stage's folder since the study did."""
        ours, now = self._record.finished and self._record.digests.get(name), self._record_of(name)
        return bool(ours and now and now.finished and _digest(now) != ours)

    def _record_of(self, name: str) -> RunRecord | None:
        return RunRecord.find(self.stage(name), or_damaged=self._overwrite)

    def _write(self, **changes: object) -> None:
        kept = self._record.model_dump(exclude={"format_version", "vcray_version"})
        now = {"kind": KIND, "settings": self.settings.as_recorded(), "timings": self._timings}
        self._claim.write(RunRecord.model_validate(kept | now | changes))


def _digest(record: RunRecord) -> str:
    return hashlib.sha256(record.to_bytes()).hexdigest()
