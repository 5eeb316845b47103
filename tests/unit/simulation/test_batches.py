from hypothesis import given
from hypothesis import strategies as st

from crossbayes.simulation.batches import TIMEOUT_MARKER, list_batch_files, partition_replicates
from crossbayes.utils.seeds import derive_replicate_seed

COUNTS = st.integers(1, 300)


def list_replicates(spans):
    return [number for first, last in spans for number in range(first, last + 1)]


@given(COUNTS, COUNTS, COUNTS, COUNTS, st.randoms())
def test_only_missing_replicates_are_computed(before, size, after, new_size, random):
    stored = dict(span for span in partition_replicates(before, size, {}) if random.random() < 0.7)
    spans = partition_replicates(after, new_size, stored)
    assert list_replicates(spans)[:after] == list(range(1, after + 1))
    new = [span for span in spans if span not in stored.items()]
    assert set(list_replicates(new)) == set(range(1, after + 1)) - set(
        list_replicates(stored.items())
    )
    assert all(last - first < new_size for first, last in new)
    # The aggregation job must find the same batches for any batch size.
    assert partition_replicates(after, after, stored | dict(new)) == spans


def test_batches_that_overlap_give_each_replicate_once():
    assert list_replicates(partition_replicates(30, 100, {1: 10, 5: 20, 11: 15})) == list(
        range(1, 31)
    )


def test_a_cells_seeds_are_distinct_and_valid():
    seeds = {derive_replicate_seed(20, "cell", number) for number in range(1, 100_001)}
    assert len(seeds) == 100_000
    assert 1 <= min(seeds) <= max(seeds) < 2**31
    assert not seeds & {derive_replicate_seed(20, "other", 1), derive_replicate_seed(21, "cell", 1)}


def test_a_longer_timeout_repeats_only_the_batch_that_timed_out(tmp_path):
    finished, timed_out = list_batch_files(tmp_path, 4, 2, 10)
    for path in (finished, timed_out, timed_out.with_name(timed_out.name + TIMEOUT_MARKER)):
        path.touch()
    assert list_batch_files(tmp_path, 4, 2, 5) == [finished, timed_out]
    kept, repeated = list_batch_files(tmp_path, 4, 2, 20)
    assert (kept, repeated.exists()) == (finished, False)
    repeated.touch()
    assert list_batch_files(tmp_path, 4, 2, 10) == [finished, repeated]
