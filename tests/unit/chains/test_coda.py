from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from crossbayes.chains import read_chains
from crossbayes.chains.coda import write_coda
from crossbayes.results.draws import Draws
from crossbayes.utils.errors import UserError

INDEX = "b[1,2]\t1\t3\r\nsigma.y\t4\t6"
CHAIN = "0\t1.0E-4\r\n10\t2.0E-4\r\n20\t3.0E-4\r\n0\t1.5\r\n10\t2.5\r\n20\t3.5\r\n"
NAMES = ("b[1, 2]", "it's", "a#b", 'say "x"', "../x", "=1+1", "τ", "7", "a\\b", "x 1 2")


def write_coda_text(directory, index=INDEX, chain=CHAIN):
    paths = [directory / "odd.ind.txt", directory / "odd.out.txt"]
    for path, text in zip(paths, (index, chain), strict=True):
        path.write_bytes(text.encode())
    return paths


def test_crlf_and_byte_order_mark_are_accepted(tmp_path):
    draws = read_chains(write_coda_text(tmp_path, index="\ufeff" + INDEX))
    assert (draws.names, draws.start, draws.thin) == (("b[1,2]", "sigma.y"), 0, 10)
    assert_allclose(draws.pooled.mean(axis=0), [0.0002, 2.5])


def test_file_order_and_suffix_are_ignored(tmp_path):
    index, _ = write_coda_text(tmp_path)
    files = [index.rename(tmp_path / "z.csv"), tmp_path / "run2.nc", tmp_path / "run10"]
    files[1].write_text(CHAIN.replace("1.5", "2"))
    files[2].write_text(CHAIN.replace("1.5", "10"))
    for order in permutations(files):
        assert read_chains(order)["sigma.y"][:, 0].tolist() == [2, 10]


def test_index_may_list_subset_of_parameters(tmp_path):
    assert read_chains(write_coda_text(tmp_path, index="sigma.y 4 6")).pooled.T.tolist() == [
        [1.5, 2.5, 3.5]
    ]


@pytest.mark.parametrize(
    ("index", "chain", "message"),
    [
        (INDEX.replace("6", "7"), CHAIN, "odd.ind.txt, line 2: sigma.y runs to line 7"),
        (INDEX.replace("6", "9" * 30), CHAIN, "odd.ind.txt, line 2: sigma.y runs to line"),
        (INDEX.replace("4", "3"), CHAIN, "odd.ind.txt, line 2: sigma.y shares lines"),
        (INDEX.replace("4", "5"), CHAIN, "odd.ind.txt, line 2: .* other iterations"),
        (INDEX.replace("sigma.y", "b[1,2]"), CHAIN, "odd.ind.txt, line 2: .* twice"),
        (INDEX.replace("\t6", ""), CHAIN, "odd.ind.txt, line 2: invalid entry"),
        ("a 0 3", CHAIN, "odd.ind.txt, line 1: .* invalid range"),
        ("a 1 2", CHAIN, "odd.ind.txt, line 1: .* continues"),
        ("a 1 6", CHAIN, "odd.out.txt, line 4: .* equal steps"),
        (INDEX, CHAIN.replace("\t3.5", ""), "odd.out.txt, line 6: .* truncated"),
        (INDEX, "\n" + CHAIN.replace("2.5", "2,5"), "odd.out.txt, line 6: .* not a number"),
        (INDEX, "", "odd.out.txt holds no draws"),
    ],
)
def test_malformed_file_error_names_file_and_line(tmp_path, index, chain, message):
    with pytest.raises(UserError, match=message):
        read_chains(write_coda_text(tmp_path, index, chain))


def test_missing_index_or_chain_file_is_rejected(tmp_path):
    index, chain = write_coda_text(tmp_path)
    with pytest.raises(UserError, match="Give its chain files"):
        read_chains(index)
    with pytest.raises(UserError, match="Give its index"):
        read_chains(chain)


@given(
    arrays(float, st.tuples(st.integers(1, 3), st.integers(2, 5), st.just(len(NAMES)))),
    st.integers(0, 10**7),
    st.integers(1, 50),
)
def test_write_coda_round_trips_exactly(tmp_path_factory, values, start, thin):
    files = write_coda(Draws(NAMES, values, start=start, thin=thin), tmp_path_factory.mktemp("c"))
    draws = read_chains(files)
    assert (draws.names, draws.start, draws.thin) == (NAMES, start, thin)
    assert_array_equal(draws.values, values)
