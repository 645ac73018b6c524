import tarfile

import pytest


@pytest.fixture(scope="module")
def unpacked(request, tmp_path_factory):
    """The project in the test module's `STORED`, at a path with a space and accents."""
    folder = tmp_path_factory.mktemp("eleições 2026")
    with tarfile.open(request.module.STORED / "project.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "project"


@pytest.fixture
def project(unpacked, elsewhere, monkeypatch):
    monkeypatch.chdir(unpacked)
    return unpacked
