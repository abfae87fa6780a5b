import pytest

from cluster.errors import UsageError
from cluster.settings import load_settings


def load(tmp_path, text, **overrides):
    (tmp_path / "mine.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(tmp_path / "mine.yaml", overrides)


def test_a_file_changes_only_its_keys_and_flags_outrank_it(tmp_path):
    text = "reading: {quality: best, low_confidence: 0.5}\nlanes:\n  dense:\n    engine: {max_model_len: 99}"
    settings = load(tmp_path, text, reading={"quality": "fast"})
    assert (settings.reading.quality, settings.reading.low_confidence) == ("fast", 0.5)
    assert settings.lanes.dense.engine == {"tensor_parallel_size": 1, "max_model_len": 99}
    assert settings.lanes.standard == load_settings().lanes.standard


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_gives_the_same_settings(tmp_path, encoding):
    assert load(tmp_path, "reading:\r\n  quality: best\r\n".encode(encoding)).reading.quality == "best"


@pytest.mark.parametrize("text", ["", "# nothing\n", "lanes:\n  # use: [text]\n"])
def test_a_file_that_sets_nothing_gives_the_defaults(tmp_path, text):
    assert load(tmp_path, text) == load_settings()


def test_lists_of_codes_are_taken_as_people_type_them(tmp_path):
    settings = load(tmp_path, "reading: {languages: [no, RU]}\nlanes:\n  use: text, ocr")
    assert (settings.reading.languages, settings.lanes.use) == (("no", "ru"), ("text", "ocr"))


def test_a_model_folder_is_fixed_before_the_job_changes_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load(tmp_path, "lanes: {dense: {model: ./weights}}").lanes.dense.model == str(tmp_path / "weights")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reading: {qualty: best}", "unknown setting reading.qualty; did you mean quality?"),
        ("reading: {quality: superb}", "setting reading.quality cannot be 'superb'"),
        ("lanes: {dense: {engine: {tensor_parallel_size: 0}}}", "tensor_parallel_size should be a whole number"),
        ("serve: {port: 70000}", "setting serve.port cannot be 70000"),
        ("reading:\n\tquality: best", "line 2 is not valid YAML"),
        ("lanes: {use: [text]}\nlanes: {}", "line 2 is not valid YAML: lanes comes twice"),
        ("lanes: {use: []}", "name at least one of text, ocr"),
        ("- a list", "should hold sections"),
        (b"# caf\xe9\n", "is not UTF-8 text"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(UsageError) as refusal:
        load(tmp_path, text)
    assert message in str(refusal.value)
