import pytest

from crossbayes.commands.main import main
from crossbayes.config.loader import read_study


@pytest.mark.parametrize("options", [[], ["--model", "tobit"]])
@pytest.mark.parametrize(("directory", "name"), [("two wards", "two_wards"), ("010", "010")])
def test_the_study_is_named_after_its_directory(tmp_path, options, directory, name):
    assert main(["init", str(tmp_path / directory), *options]) == 0
    assert read_study(tmp_path / directory / "study.yaml")["name"] == name
