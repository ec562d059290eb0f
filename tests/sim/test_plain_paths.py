import pytest

from coopmc.errors import ToolError
from coopmc.sim import plain_paths


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(plain_paths, "_LASTING_TEMPORARY", tmp_path)
    return plain_paths.plain_home()


@pytest.mark.parametrize("name", ["Ana Maria", "María", "Ana's", "$HOME", "a#b"])
def test_an_awkward_folder_gets_a_lasting_alias(tmp_path, home, name):
    alias = plain_paths.plain_alias(tmp_path / name)
    assert (alias.parent, alias.readlink()) == (home, tmp_path / name)
    assert plain_paths.plain_alias(tmp_path / name) == alias


def test_a_home_that_others_can_write_to_is_refused(home):
    home.chmod(0o777)
    with pytest.raises(ToolError, match="not yours alone"):
        plain_paths.plain_home()
