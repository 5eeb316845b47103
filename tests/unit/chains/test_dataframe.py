import pytest

from crossbayes.chains import read_chains
from crossbayes.utils.errors import UserError
from tests.helpers.files import write_file


def read_draws_csv(directory, text):
    return read_chains(write_file(directory / "draws.csv", text))


@pytest.mark.parametrize(
    "text",
    [
        "chain,draw,a\n1,1,0.5\n1,2,1.5\n2,1,2.5\n2,2,3.5\n",
        "Chain;Iteration;a\r\n2;2;3,5\r\n1;1;0,5\r\n2;1;2,5\r\n1;2;1,5\r\n",
        "a\tchain\n0.5\tone\n2.5\ttwo\n1.5\tone\n3.5\ttwo\n",
        '"","a",".chain",".iteration",".draw"\n"1",.5,1,1,1\n"2",1.5,1,2,2\n"3",2.5,2,1,3\n"4",3.5,2,2,4',
        "lp__,divergent__,a,chain__\n-1,0,0.5,1\n-1,0,1.5,1\n-1,1,2.5,2\n-1,0,3.5,2\n",
    ],
)
def test_table_variants_give_expected_draws(tmp_path, text):
    draws = read_draws_csv(tmp_path, text)
    assert (draws.names, draws["a"].tolist()) == (("a",), [[0.5, 1.5], [2.5, 3.5]])


def test_draw_numbers_set_start_and_thin(tmp_path):
    draws = read_draws_csv(tmp_path, "draw,a\n100,1\n105,2\n110,4\n")
    assert (draws.values.shape, draws.start, draws.thin) == ((1, 3, 1), 100, 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,x\n5,6\n", "Row 3, column 'b'"),
        ("a,b\n1,2\n3,4\n5", "Row 4"),
        ("chain,a\n1,2\n1,3\n2,4\n", "Chain 2 has 1 draws"),
        ("draw,a\n1,2\n2,3\n1,4\n2,5\n", "Row 4, .* twice"),
        ("draw,a\n1,2\n2,3\n4,4\n", "Row 4, .* gap"),
        ("a,remarks\n1,fine\n2,\n", "'remarks' holds text"),
        ("chain:1.a,chain:2.a\n1,2\n", "two chains of one parameter"),
        ("X1.a,X2.a\n1,2\n", "two chains of one parameter"),
        ("chain:1,chain:2\n1,2\n", "two chains of one parameter"),
        ("chain,draw\n1,1\n", "no draws"),
    ],
)
def test_malformed_table_error_names_file_and_row(tmp_path, text, message):
    with pytest.raises(UserError, match=f"draws.csv: .*{message}"):
        read_draws_csv(tmp_path, text)


def test_files_are_joined_by_column_name(tmp_path):
    for name, text in {"1.csv": "a,b\n1,2\n", "2.csv": "b,a\n4,3\n", "3.txt": "a,c\n1,2\n"}.items():
        (tmp_path / name).write_text(text)
    assert read_chains(tmp_path.glob("*.csv")).pooled.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(UserError, match="only one has b"):
        read_chains(tmp_path.iterdir())


def test_diverging_column_is_sampler_statistic(tmp_path):
    draws = read_draws_csv(tmp_path, "a,diverging\n0.5,False\n1.5,True\n")
    assert (draws.names, draws.stats["diverging"].tolist()) == (("a",), [[False, True]])


def test_parameter_name_containing_chain_is_not_chain_tag(tmp_path):
    assert read_draws_csv(tmp_path, "b_chain2,b_chain3,.chain\n1,2,1\n").names == (
        "b_chain2",
        "b_chain3",
    )
