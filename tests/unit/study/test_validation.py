import pytest

from crossbayes.config.loader import merge_settings, read_study
from crossbayes.study.validation import check_study
from crossbayes.utils.errors import UserError
from crossbayes.utils.install_paths import DEFAULT_STUDY, ROOT_DIRECTORY


def validate_text(tmp_path, text):
    path = tmp_path / "study.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return check_study(read_study(path), tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fits: [stan]\nsede: 3", "unknown key 'sede'. Did you mean 'seed'?"),
        ("fits: [stan]\nsampling: {burnin: 3}", "sampling: unknown key 'burnin'. Did you mean"),
        ("fits: [stna]", "fits.stna: unknown engine 'stna'. Did you mean 'stan'?"),
        ("fits: [{engine: stan, target_acept: 0.9}]", "Did you mean 'target_accept'?"),
        ("fits: [{engine: stan, target_accept: 1}]", "fits.stan.target_accept: must be less"),
        ("fits: [{engine: stan, sampling: {iterations: 900}}]", "fits.stan.sampling: burn_in"),
        ("fits: [{engine: stan, model_file: no.stan}]", "model_file: there is no file"),
        ("fits: [{engine: laplace, model_file: study.yaml}]", "takes no `model_file`"),
        ("fits: [stan, {name: Stan, engine: pymc}]", "2 fits are named 'stan'"),
        ("fits: [{name: exact, engine: stan}]", "names the exact posterior"),
        ("fits: [{name: ../up, engine: stan}]", "cannot name a directory"),
        ("fits: [stan]\nname: a/b", "name: 'a/b' cannot name a directory"),
        ("fits: [stan]\nname: ..", "name: '..' cannot name a directory"),
        ("fits: [stan]\ndata: {simulate: {n: -5}}", "data.simulate.n: must be greater"),
        ("fits: [stan]\nsampling: {chains: true}", "sampling.chains: write a number, not true"),
        ("fits: [stan]\nsampling: {thin: 5000}", "each chain would keep 2 draws"),
        ("fits: [stan]\nsampling: {iterations: 1000000000}", "the limit is 50,000,000"),
        ("fits: [stan]\npriors: {tau: {scale: 10}}", "priors.tau: unknown key 'scale'"),
        ("fits: [stan]\npriors: {beta: {sd: .inf}}", "priors.beta.sd: must be a finite"),
        ("fits: [stan]\nmodel: tobbit", "Did you mean 'tobit'?"),
        ("fits: [stan]\nseed: 1\nseed: 2", "line 3: 'seed' is given twice"),
        ("fits:\n\t- stan", "line 2"),
        ("seed: 1", "fits: this is required"),
        ("", "holds no settings"),
        (b"fits: [stan] # \xe9", "not UTF-8"),
    ],
)
def test_invalid_study_error_names_key_and_hint(tmp_path, text, message):
    with pytest.raises(UserError) as raised:
        validate_text(tmp_path, text)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_encodings_and_line_endings_are_read(tmp_path, encoding):
    text = "fits:\r\n  - laplace\r\npriors: {tau: {rate: 1e-3}}\r\n"
    assert validate_text(tmp_path, text.encode(encoding)).settings.priors["tau"]["rate"] == 0.001


def test_overrides_set_nested_keys_and_accept_strings():
    settings = merge_settings(read_study(DEFAULT_STUDY), {"sampling": {"chains": "1"}})
    sampling = check_study(settings, ROOT_DIRECTORY).fits[0].sampling
    assert (sampling.chains, sampling.iterations) == (1, 10_000)


@pytest.mark.parametrize(
    "path", sorted(ROOT_DIRECTORY.glob("examples/*.yaml")), ids=lambda path: path.stem
)
def test_each_example_is_valid_and_named_after_its_file(path):
    assert check_study(read_study(path), path.parent).settings.name == path.stem
