import pytest

from lacre.columns.errors import StudyError
from lacre.records.overwriting import protect_inputs
from lacre.study.loading import load_study


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my [project]"
    for name in ("data/a.csv", "new.csv", "elsewhere/b.csv", "batch/one.csv"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x,y\n1,2\n")
    (folder / "link.csv").symlink_to(folder / "new.csv")
    (folder / "hard.csv").hardlink_to(folder / "data/a.csv")
    (folder / "shortcut").symlink_to(folder / "data")
    (folder / "data/b.csv").symlink_to(folder / "elsewhere/b.csv")
    (folder / "data/later.csv").symlink_to(folder / "elsewhere/later.csv")
    (folder / "s.yaml").write_text(
        "data: {source: data/**/*.csv}\ntarget: y\nscore: {source: new.csv}\n"
    )
    monkeypatch.chdir(folder)
    return load_study(folder / "s.yaml")


@pytest.mark.parametrize(
    ("output", "role"),
    [
        ("s.yaml", "the study itself"),
        ("data/a.csv", "data.source"),
        ("data/not_yet.csv", "data.source"),
        ("data/no/such/folder.csv", "data.source"),
        ("batch/../data/c.csv", "data.source"),
        ("shortcut/c.csv", "data.source"),
        ("hard.csv", "data.source"),
        ("elsewhere/b.csv", "data.source"),
        ("elsewhere/later.csv", "data.source"),
        ("new.csv", "score.source"),
        ("link.csv", "score.source"),
        ("batch/two.csv", "the rows to score"),
        ("file://{here}/new.csv", "score.source"),
    ],
)
def test_an_output_that_is_or_would_be_an_input_is_refused(project, output, role):
    with pytest.raises(StudyError, match=role):
        protect_inputs(project, output.format(here=project.folder), reading="batch/*.csv")


def test_outputs_beside_the_inputs_are_allowed_and_only_the_input_is_named(project):
    fine = ["out.csv", "data/out.parquet", "elsewhere/c.csv", "batch/sub/two.csv"]
    with pytest.raises(StudyError, match=r"^'new\.csv'"):
        protect_inputs(project, *fine, "new.csv", reading="batch/*.csv")


def test_a_glob_in_an_object_store_is_protected_without_showing_its_login(project):
    with pytest.raises(StudyError, match=r"^'s3://bucket/in/p\.csv'") as refused:
        protect_inputs(
            project,
            "s3://bucket/out/p.csv",
            "s3://bucket/in/p.csv",
            reading="s3://key:hush@bucket/in/*.csv",
        )
    assert "hush" not in str(refused.value)
