import pytest
import yaml

from crossbayes.config.loader import parse_overrides, read_study
from crossbayes.config.yaml_format import format_yaml, parse_yaml
from crossbayes.study.validation import check_study
from crossbayes.utils.errors import UserError

ALIAS_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{i + 1}: &a{i + 1} {{<<: [{', '.join([f'*a{i}'] * 9)}]}}\n" for i in range(12)
)
ALIAS_CHAIN = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(99))


def read_text(tmp_path, text):
    (tmp_path / "study.yaml").write_text(text)
    return read_study(tmp_path / "study.yaml")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("0100", 100), ("-010", -10), ("089", 89), ("10_000", 10_000), ("0x10", 16)],
        *[("1e3", 1000.0), ("1.5e3", 1500.0), ("-.5", -0.5), ("010.5", 10.5), ("'010'", "010")],
        *[("true", True), ("FALSE", False), ("null", None)],
        *[(text, text) for text in ("1:30", "1:30.5", "no", "on", "Off", "2020-01-03", "0b11")],
    ],
)
def test_scalars_follow_yaml_1_2_in_files_and_overrides(tmp_path, text, expected):
    from_file = read_text(tmp_path, f"data: {{n: {text}}}")["data"]["n"]
    from_override = parse_overrides([f"data={{n: {text}}}"])["data"]["n"]
    assert repr(from_file) == repr(from_override) == repr(expected)


@pytest.mark.parametrize(("text", "expected"), [("yes", True), ("true", True), ("off", False)])
def test_boolean_key_accepts_yaml_1_1_words(tmp_path, text, expected):
    settings = read_text(tmp_path, f"fits: [laplace]\nrequire_agreement: {text}")
    assert check_study(settings, tmp_path).settings.require_agreement is expected


@pytest.mark.parametrize("name", ["007", "1.10", "no", "2020-01-03"])
def test_names_keep_their_spelling(tmp_path, name):
    settings = read_text(tmp_path, f"name: {name}\nfits: [{{name: {name}, engine: laplace}}]")
    study = check_study(settings, tmp_path)
    assert study.settings.name == study.fits[0].name == name
    assert parse_overrides([f"name={name}"]) == {"name": name}


def test_repeated_overrides_merge():
    overrides = parse_overrides(
        ["sampling={thin: 2}", "sampling={chains: 3}", "seed=010", "rerun="]
    )
    assert overrides == {"sampling": {"thin": 2, "chains": 3}, "seed": 10, "rerun": None}


def test_merge_keys_are_expanded(tmp_path):
    settings = read_text(tmp_path, "fits: [&a {engine: stan, name: a}, {<<: *a, name: b}]")
    assert settings["fits"][1] == {"engine": "stan", "name": "b"}


def test_formatted_settings_read_back_in_both_versions():
    settings = {"values": ["1e3", "089", "010", "no", "1:30", "2020-01-03", 1e-5, 8, True, None]}
    assert parse_yaml(format_yaml(settings)) == yaml.safe_load(format_yaml(settings)) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("a: " + "[" * 900 + "]" * 900, "nested more than 50", id="nested"),
        pytest.param(ALIAS_CHAIN, "nested more than 50", id="alias_chain"),
        pytest.param(ALIAS_BOMB, "use fewer aliases", id="alias_bomb"),
        ("a: &a {b: [*a]}", r"alias \*a is inside its own anchor"),
        ("a: {1: x, 01: y}", "'01' is given twice"),
        ("{[a]: 1}", "a key is a list"),
        ("a: !!int x", "'x' is not a valid int"),
    ],
)
def test_invalid_structure_is_rejected_with_file_and_line(tmp_path, text, message):
    with pytest.raises(UserError, match=rf"study\.yaml, line \d+: .*{message}"):
        read_text(tmp_path, text)
