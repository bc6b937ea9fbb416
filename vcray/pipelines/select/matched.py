"""Sets that are alike: one from each group, or a high and a low one."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa

from vcray.complexity.arrays import Counts, Doubles
from vcray.complexity.matching.balance import MOST_DIFFERENCE, MOST_RATIO, Balance
from vcray.complexity.matching.search import FEWEST, Design, largest_count
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.select.pool import Pool, read_pool
from vcray.pipelines.select.selection import Selection
from vcray.pipelines.select.settings import SelectSettings
from vcray.storage.ranked_scores import RankedScores
from vcray.storage.spool import Spool
from vcray.wording import listed

Sets = dict[str, Counts]

_MOST_GROUPS = 100
_ADDED = ("file", "group")


def pick_matched(scores: RankedScores, settings: SelectSettings, table: str | None) -> Selection:
    """`table` is the user's own. Its columns that were matched are added to the rows."""
    pool = read_pool(scores, settings, table)
    sets = _from_each_group(pool, settings) if settings.by else _high_and_low(pool, settings)
    picked, sizes = np.concatenate(list(sets.values())), {g: len(s) for g, s in sets.items()}

    rows = scores.rows_of(pool.sources_at(picked))
    taken = {*rows.column_names, *_ADDED}
    titles = {name: f"table_{name}" if name in taken else name for name in pool.own}
    for name, title in titles.items():
        rows = rows.append_column(title, pa.array(pool.numbers[name][picked]))
    rows = rows.add_column(0, "group", pa.array(np.repeat(list(sizes), list(sizes.values()))))

    columns = {titles.get(name, name): values for name, values in pool.numbers.items()}
    return Selection(
        rows=Spool.of(rows),
        summary=_summary(pool, sets, settings),
        run=scores.location,
        settings=settings,
        metrics=[name for name in scores.metrics if name not in pool.own],
        pool=len(pool.places),
        sizes=sizes,
        balance=_balance_table(columns, sets, settings.metric) if settings.match else None,
    )


def _from_each_group(pool: Pool, settings: SelectSettings) -> Sets:
    available = dict(sorted(Counter(pool.labels).items()))
    if not 2 <= len(available) <= _MOST_GROUPS:
        raise UsageError(
            f"--by needs from 2 to {_MOST_GROUPS} groups, and {settings.by} gives "
            f"{len(available):,}: {', '.join(list(available)[:3])}{', ...' * (len(available) > 3)}"
        )
    numbers = {name: number for number, name in enumerate(available)}
    groups = np.array([numbers[label] for label in pool.labels])
    smallest = min(available, key=available.__getitem__)
    most, seed = available[smallest], settings.seed
    too_few = f"{smallest} has only {most:,} image{'s' * (most > 1)} to pick from. "

    if not settings.match:
        if (count := settings.count or most) > most:
            raise VcrayError(f"{too_few}Give --count {most}, or less. Nothing was picked.")
        shuffled = np.random.default_rng(seed).permutation(len(groups))
        return {
            name: np.sort(shuffled[groups[shuffled] == n][:count]) for name, n in numbers.items()
        }

    design = Design.alike(_matched_values(pool, settings), groups)

    def largest() -> int | None:
        return largest_count(lambda size: design.allows([size] * len(available), seed), most)

    size = settings.count or largest()
    if size and (sets := design.best([size] * len(available), seed)):
        return dict(zip(available, map(np.sort, sets), strict=True))
    raise VcrayError(
        too_few * ((size or FEWEST) > most)
        + _no_match(f"sets of {size:,}" if size else "sets", settings)
        + _way_out(largest() if size else None, "--count {}".format)
    )


def _high_and_low(pool: Pool, settings: SelectSettings) -> Sets:
    scores, seed = pool.numbers[settings.metric or ""], settings.seed
    top, bottom = settings.ends_of(len(scores)).values()
    design = Design.apart(_matched_values(pool, settings), scores)
    if sets := design.best([top, bottom], seed):
        high, low = (rows[np.argsort(scores[rows], kind="stable")] for rows in sets)
        return {"top": high[::-1], "bottom": low}

    def in_proportion(smaller: int) -> list[int]:
        return [smaller * size // min(top, bottom) for size in (top, bottom)]

    most = len(scores) * min(top, bottom) // (top + bottom)
    count = largest_count(lambda smaller: design.allows(in_proportion(smaller), seed), most)
    raise VcrayError(
        _no_match(
            f"high and low sets of {top:,} and {bottom:,}, among {len(scores):,} images,", settings
        )
        + _way_out(count, lambda size: "--top {} --bottom {}".format(*in_proportion(size)))
    )


def _matched_values(pool: Pool, settings: SelectSettings) -> Doubles:
    return np.column_stack([pool.numbers[name] for name in settings.match])


def _no_match(sets: str, settings: SelectSettings) -> str:
    return (
        f"Found no {sets} that are alike in {listed(settings.match)}, with standardised "
        f"differences under {MOST_DIFFERENCE} and ratios of standard deviations from "
        f"{1 / MOST_RATIO} to {MOST_RATIO}. Nothing was picked.\n"
    )


def _way_out(count: int | None, options: Callable[[int], str]) -> str:
    if count:
        return f"The largest that this pool allows is {options(count)}."
    return "No count gives a match. Add images, or match fewer columns."


def _balance_table(columns: Mapping[str, Doubles], sets: Sets, apart_in: str | None) -> pa.Table:
    """Each set is compared with the one that it differs from most."""
    values = np.column_stack(list(columns.values()))
    balance = Balance.of([values[rows] for rows in sets.values()])
    differences, ratios = balance.differences, balance.ratios
    with np.errstate(divide="ignore"):
        inequality = np.abs(np.log(ratios))
    return pa.Table.from_pylist(
        [
            {
                "column": column,
                "group": group,
                "images": len(rows),
                "mean": balance.means[one, at],
                "sd": balance.spreads[one, at],
                "difference": max(differences[one, :, at], key=abs),
                "sd_ratio": ratios[one, inequality[one, :, at].argmax(), at],
                "matched": column != apart_in,
            }
            for at, column in enumerate(columns)
            for one, (group, rows) in enumerate(sets.items())
        ]
    )


def _summary(pool: Pool, sets: Sets, settings: SelectSettings) -> str:
    if settings.metric:
        scores = pool.numbers[settings.metric]
        what = f"{settings.metric} " + " and ".join(
            f"{scores[rows].min():.5g} to {scores[rows].max():.5g} ({end} {len(rows):,})"
            for end, rows in sets.items()
        )
    else:
        groups = listed(sets) if len(sets) <= 10 else f"{len(sets)} groups"
        what = f"{max(map(len, sets.values())):,} from each of {groups}"
    how = f"alike in {listed(settings.match)}" if settings.match else "at random"
    picked = sum(map(len, sets.values()))
    return f"Picked {picked:,} of {len(pool.places):,} images: {what}, {how}."
