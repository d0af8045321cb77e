import os
import stat

import pytest

from rehue_shared.files import write_file


@pytest.fixture
def photo(tmp_path):
    path = tmp_path / "photo"
    path.write_bytes(b"photo")
    previous = os.umask(0o022)
    yield path
    os.umask(previous)


def mode_of_copy(photo):
    write_file(photo.with_name("copy"), b"copy", like=photo)
    return stat.S_IMODE(photo.with_name("copy").stat().st_mode)


@pytest.mark.parametrize(("mode", "expected"), [(0o600, 0o600), (0o444, 0o444), (0o640, 0o640), (0o4777, 0o644)])
def test_permissions_are_no_wider_than_the_models_or_the_umasks(photo, mode, expected):
    photo.chmod(mode)
    assert mode_of_copy(photo) == expected


def test_rights_of_the_models_group_do_not_pass_to_another(photo, monkeypatch):
    def refuse(*_):
        raise PermissionError

    photo.chmod(0o640)
    status = list(photo.stat())
    status[stat.ST_GID] += 1
    model = os.stat_result(status, {"st_atime_ns": 0, "st_mtime_ns": 0})
    monkeypatch.setattr("rehue_shared.files.file_status", lambda _path: model)
    monkeypatch.setattr(os, "fchown", refuse)
    assert mode_of_copy(photo) == 0o600
