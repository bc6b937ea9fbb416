import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vcray.datasets.images.entry import Entry
from vcray.pipelines.score.batches import plan_batches
from vcray.pipelines.score.entries import from_table, to_table


def entries(count, size=100_000, stream=-1, path=b"/a"):
    return [
        Entry(f"{path}{n}", "", size, "", "zip", path, 0, "", stream=stream) for n in range(count)
    ]


@given(
    st.lists(
        st.tuples(st.integers(1, 700), st.integers(0, 2**31), st.integers(-1, 1)),
        min_size=1,
        max_size=4,
    ),
    st.integers(1, 64),
)
def test_every_entry_is_in_exactly_one_batch(runs, cores):
    listed = [entry for run in runs for entry in entries(*run)]
    table = to_table(listed)
    assert from_table(table) == listed
    assert np.concatenate(list(plan_batches(table, cores))).tolist() == list(range(len(listed)))


def test_batches_shrink_towards_the_end_and_with_large_files():
    sizes = [len(batch) for batch in plan_batches(to_table(entries(10_000)), 2)]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] > 20 * sizes[-1]
    assert max(map(len, plan_batches(to_table(entries(10_000, size=30 << 20)), 2))) <= 5


def test_a_stream_is_cut_into_few_pieces():
    assert len(list(plan_batches(to_table(entries(80_000, stream=0)), 64))) == 8
