import pickle

import pytest

from cluster.errors import UsageError
from cluster.settings import load_settings
from serve_apps.api.keys import load_keys
from tests.backends import keys_from

ANN, BOB = "ann-0123456789abcdef", "bob/0123456789+abc=="


def from_file(tmp_path, text):
    (tmp_path / "keys").write_bytes(text.encode())
    return load_keys(load_settings(overrides={"serve": {"keys_file": str(tmp_path / "keys")}}).serve)


def test_a_file_as_people_type_it(tmp_path):
    lines = [
        "\ufeff# Who may do what",
        f"ann\t{ANN}\tWrite\t*",
        "",
        f'bob, {BOB}, read, lights, "Saint Bride\'s"  # The portal.',
        f"bob {BOB} write e\u0301cole",
    ]
    keys = pickle.loads(pickled := pickle.dumps(from_file(tmp_path, "\r\n".join(lines))))
    assert ANN.encode() not in pickled
    assert keys.with_secret(ANN).may_write("anything")
    bob = keys.with_secret(BOB)
    assert (bob.readable, bob.writable) == ({"lights", "Saint Bride's", "école"}, {"école"})
    assert keys.with_secret(ANN[:-1]) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# None yet", "holds no keys"),
        (f"\n{ANN}", "line 2 should be NAME KEY"),
        (f"ann {ANN} write", "should be NAME KEY"),
        (f"ann {ANN} admin *", "should be NAME KEY"),
        (f"{ANN} ann read *", "second word"),
        (f'ann {ANN} read "lights', "never closed"),
        (f"ann {ANN} read /data/lights", "by its name"),
        (f"ann {ANN} read a\nbob {ANN} read b", "another name"),
        (f"{ANN} {ANN} read a\n{ANN} {BOB} read b", "another key"),
    ],
)
def test_a_wrong_file_is_refused_without_showing_a_key(tmp_path, text, message):
    with pytest.raises(UsageError, match=message) as caught:
        from_file(tmp_path, text)
    assert ANN not in str(caught.value)


def test_listening_beyond_loopback_needs_keys():
    assert not load_keys(load_settings(overrides={"serve": {"host": "::1"}}).serve)
    with pytest.raises(UsageError, match="needs API keys"):
        load_keys(load_settings(overrides={"serve": {"host": "0.0.0.0"}}).serve)


def test_a_session_ends_with_its_time_or_its_key():
    keys = keys_from(f"ann {ANN} read *; bob {BOB} read *")
    bob = keys.with_secret(BOB)
    assert keys.with_session(bob.session()) == bob
    assert keys.with_session(bob.session("1")) is None
    assert keys.with_session("9" + bob.session()) is None
    assert keys_from(f"bob {ANN} read *").with_session(bob.session()) is None
