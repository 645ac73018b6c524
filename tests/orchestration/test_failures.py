import pytest

from lacre.orchestration.dags.failures import whom_to_alert

NOTIFY = "notify:\n  # the team\n  connection: chat\n  when: [failed]\n"


@pytest.mark.parametrize(
    "text",
    [
        f"target: y\n{NOTIFY}",
        f"targt: y\n{NOTIFY}",
        f"target: [y\n{NOTIFY}seed: 1\n",
        '{"targt": "y", "notify": {"connection": "chat", "when": ["failed"]}}',
    ],
)
def test_the_address_for_alerts_is_found_whatever_else_is_wrong_in_the_file(tmp_path, text):
    (tmp_path / "file.yaml").write_text(text)
    study = whom_to_alert(tmp_path / "file.yaml", "coups")
    assert (study.name, study.notify.connection, study.notify.when) == ("coups", "chat", ["failed"])


@pytest.mark.parametrize("text", ["target: y", "targt: y", "notify: [", "notify: {to: me}", None])
def test_without_a_readable_address_nobody_is_alerted(tmp_path, text):
    if text:
        (tmp_path / "file.yaml").write_text(text)
    assert whom_to_alert(tmp_path / "file.yaml", "coups") is None
