"""One model version, applied to rows by the study that made it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from lacre.audit.catalogue import findings_about
from lacre.audit.live import FarRows, UnpredictedRows
from lacre.columns.errors import StudyError, did_you_mean
from lacre.columns.names import fold, match_names
from lacre.columns.series_names import AHEAD
from lacre.columns.types import Spelling
from lacre.explaining.reasons import Reasoner
from lacre.judging.live import problem_wording
from lacre.judging.result import Finding
from lacre.model.checked import Checked, CheckedModel, with_gaps, with_ranks
from lacre.reading.request import Resolver
from lacre.runs.prediction_files import beside
from lacre.serving.question import changed_question
from lacre.serving.version import OwnRows, load_version, study_of_version
from lacre.study.language import N_, _
from lacre.study.schema import Study
from lacre.table.lookups import Lookups
from lacre.table.rows import Decided

_OTHER_QUESTION = N_(
    "the champion, version {version}, answers another question: {change}. Run the study, and if its "
    "model is held, make that the champion with `lacre promote`. To get the old answer, undo the "
    "change or use `lacre predict --version {version}`."
)


@dataclass(frozen=True)
class Extras:
    """What is asked for beside the predictions."""

    carry: Sequence[str] = ()
    sort: bool = False
    reasons: int = 0
    progress: Callable[[str], None] = lambda step: None


@dataclass(frozen=True)
class Chunk:
    rows: pd.DataFrame
    written: pd.DataFrame
    """The same rows, with at least their ids and carried columns as the source had them."""
    spelling: Spelling | None = None

    def only(self, wanted: np.ndarray) -> "Chunk":
        return Chunk(self.rows[wanted], self.written[wanted], self.spelling)


@dataclass(frozen=True)
class PredictedChunk(Checked):
    raw: pd.DataFrame
    """With the joined and history columns filled in."""
    shown: pd.DataFrame
    """The ids and the carried columns."""


class BatchPredictor:
    """Scores chunk by chunk, with a count of what it could not use."""

    def __init__(
        self, study: Study, version: int | None, resolver: Resolver, extras: Extras | None = None
    ) -> None:
        self.extras = extras or Extras()
        if self.extras.reasons < 0:
            raise StudyError(f"reasons is {self.extras.reasons}; it must be 0 or more.")
        self.today, self.resolver = study, resolver
        self.registered = load_version(study, version)
        self.model = self.registered.model
        profile = {name: dict(each) for name, each in self.registered.profile.items()}
        self.checked = CheckedModel(self.model, profile, problem_wording())
        self.study = study_of_version(self.registered.study, study)
        self.own = OwnRows(resolver, learned=self.model.features.spelling)
        self.decided = Decided(self.model.target, self.model.axis)
        self.lookups = Lookups(self.study, partial(self.own.sources, self.study), self.decided)
        self.rows = self.problem_rows = self.unpredicted_rows = 0
        self.strange: Counter[str] = Counter()
        self.outside: Counter[str] = Counter()
        self.noticed = dict.fromkeys(filter(None, [self.registered.caution]))
        """What loading the model and reading the rows had to say, once each."""
        self._first_outside: dict[str, int] = {}
        self._first_unpredicted = ""
        if change := changed_question(self.study, self.model.target, study):
            number = str(self.registered.version)
            if version is None:
                raise StudyError(_(_OTHER_QUESTION, version=number, change=change))
            said = _(
                "Version {version} answers another question: {change}.",
                version=number,
                change=change,
            )
            self.noticed[said] = None

    @property
    def shown_columns(self) -> list[str]:
        groups = self.model.ranking.shown if self.model.ranking else ()
        names = [*self.model.id_columns, *groups, *self.extras.carry]
        return [name for name in names if name != AHEAD or not self.model.horizons]

    def score(self, chunk: Chunk) -> PredictedChunk:
        model, spelling = self.model, chunk.spelling or self.model.features.spelling
        chunk = self._at_every_horizon(chunk)
        raw = chunk.rows.rename(columns=str).reset_index(drop=True)
        raw, failed = self.lookups.fill(raw, model.input_kinds(list(raw)), spelling)
        raw = self.with_built(raw, [*model.id_columns, *self.extras.carry], spelling)
        rows = self.checked.check(raw, spelling, failed)
        shown = self._shown(chunk.written.rename(columns=str), rows.built)
        predictions = rows.predictions.assign(model_version=self.registered.version)
        if self.extras.reasons:
            reasons = self._reasons(rows.typed[rows.predicted])
            predictions = pd.concat([predictions, with_gaps(reasons, len(raw))], axis=1)
        predictions["problem"] = predictions.pop("problem")
        self._count(rows)
        return PredictedChunk(**vars(rows) | {"predictions": predictions}, raw=raw, shown=shown)

    def _at_every_horizon(self, chunk: Chunk) -> Chunk:
        """A row that does not say how far ahead it looks is asked about each horizon in turn."""
        horizons, count = self.model.horizons, len(chunk.rows)
        if not horizons or match_names([AHEAD], map(str, chunk.rows.columns)):
            return chunk
        each = np.arange(count).repeat(len(horizons))
        rows = chunk.rows.iloc[each].assign(**{AHEAD: np.tile(horizons, count)})
        return Chunk(rows, chunk.written.iloc[each], chunk.spelling)

    def _count(self, rows: Checked) -> None:
        for problem in rows.problems:
            name, places = problem.column, problem.cells.index
            if problem.cause == "far":
                self.outside[name] += len(places)
                self._first_outside.setdefault(name, self.rows + int(places[0]) + 1)
            elif problem.cause in ("unseen", "unreadable"):
                self.strange[name] += len(places)
        if not self.unpredicted_rows and not rows.predicted.all():
            self._first_unpredicted = rows.predictions["problem"][~rows.predicted].iloc[0]
        self.rows += len(rows.typed)
        self.problem_rows += int(rows.predictions["problem"].count())
        self.unpredicted_rows += int((~rows.predicted).sum())

    def with_built(self, raw: pd.DataFrame, names: list[str], spelling: Spelling) -> pd.DataFrame:
        """With those of these columns that can be made. The model does without them."""
        for name in names:
            with suppress(StudyError):
                raw = self.lookups.fill(raw, [name], spelling)[0]
        return raw

    def output(self, chunks: Iterable[PredictedChunk]) -> Iterator[pd.DataFrame]:
        """The rows to write. Their index is each row's position in the input."""
        if self.model.ranking or self.extras.sort:
            yield self._ordered(chunks)
            return
        start = 0
        for chunk in chunks:
            rows = beside(chunk.shown, chunk.predictions)
            yield rows.set_axis(range(start, start := start + len(rows)))

    def _ordered(self, chunks: Iterable[PredictedChunk]) -> pd.DataFrame:
        """A rank or an order is among all the rows, so they are gathered first."""
        model, parts = self.model, []
        for chunk in chunks:
            groups = match_names(model.ranking.columns if model.ranking else [], chunk.built)
            identity = model.identity(chunk.built, chunk.typed) if model.ranking else None
            parts.append(
                (chunk.shown, chunk.predictions, chunk.built[[*groups.values()]], identity)
            )
        shown, predictions, groups, identities = zip(*parts, strict=True)
        predictions = _stacked(predictions)
        scores = model.task.predicted_in(predictions)
        keys = model.task.sort_keys(scores)
        if model.ranking:
            competition = model.ranking.competition(_stacked(groups), _stacked(identities))
            predictions = with_ranks(
                predictions, model.rank_columns(competition, scores), "model_version"
            )
            rank = predictions["rank"].to_numpy(dtype=float, na_value=np.inf)
            keys = [rank, _natural_order(competition.labels)[competition.group]]
        rows = beside(_stacked(shown), predictions)
        return rows.iloc[np.lexsort(keys)] if self.extras.sort else rows

    def _shown(self, written: pd.DataFrame, built: pd.DataFrame) -> pd.DataFrame:
        """A column that the input has leaves as it came; one that Lacre built, as it was built."""
        names = self.shown_columns
        own, made = match_names(names, written.columns), match_names(names, built.columns)
        columns, taken = {}, set()
        for name in names:
            if name not in own and name not in made and name in self.extras.carry:
                hint = did_you_mean(name, built.columns)
                raise StudyError(f"the rows have no column '{name}' to carry. {hint}")
            if (source := own.get(name) or made.get(name)) and source not in taken:
                taken.add(source)
                columns[name] = (written if name in own else built)[[source]].iloc[:, 0].array
        return pd.DataFrame(columns, index=range(len(built)))

    def _reasons(self, typed: pd.DataFrame) -> pd.DataFrame:
        done = self.rows

        def tell(rows: int) -> None:
            nonlocal done
            done += rows
            self.extras.progress(_("Reasons for {count} rows", count=done))

        return self._reasoner.reasons(typed, self.extras.reasons, tell)

    @cached_property
    def _reasoner(self) -> Reasoner:
        return Reasoner(self.model, self.registered.background)

    def findings(self) -> list[Finding]:
        return findings_about(
            UnpredictedRows(self.rows, self.unpredicted_rows, self._first_unpredicted),
            FarRows(self.rows, dict(self.outside), self._first_outside),
        )

    def problem_count(self) -> list[str]:
        told = N_("{count} of {rows} rows have a problem, which the column `problem` names.")
        return [_(told, count=self.problem_rows, rows=self.rows)] if self.problem_rows else []

    def ranked_by(self) -> list[str]:
        return [self.model.task.ranked_by()] if self.model.ranking else []

    def remarks(self) -> list[str]:
        kinds = self.model.features.kinds
        unseen = N_("'{column}': {count} of {rows} values were unseen in training.")
        unread = N_("'{column}': {count} of {rows} values were unreadable, and taken as blank.")
        return (
            [*self.noticed, *self.problem_count()]
            + [
                _(
                    unseen if kinds.get(name) == "category" else unread,
                    column=name,
                    count=n,
                    rows=self.rows,
                )
                for name, n in self.strange.items()
            ]
            + [f"{each.code}: {each.message} {each.remedy}" for each in self.findings()]
        )


def _stacked(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts, ignore_index=True)


def _natural_order(labels: Sequence[str]) -> np.ndarray:
    """Each label's place when district 2 comes before district 10."""
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), fold(label)) for label in labels]
    return np.argsort(np.argsort(padded, kind="stable"))
