import pytest

from lacre import Study, StudyError


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"schedule": "0 0 31 4 *"}, "the calendar has no such day"),
        ({"schedule": "0 6 30,31 feb *"}, "the calendar has no such day"),
        ({"schedule": "0 0 6 * * 1"}, "has 6 fields"),
        ({"schedule": "0 0 6 * * 1 2020"}, "has 7 fields"),
        ({"schedule": "weekly"}, "neither a cron line"),
        ({"score": {"schedule": "0 0 31 4 *"}}, "the calendar has no such day"),
        ({"score": {"schedule": "@once"}}, "'@once' would never run"),
    ],
)
def test_a_schedule_that_would_never_fire_is_refused(keys, cause):
    with pytest.raises(StudyError, match=f"schedule: .*{cause}"):
        Study(target="y", **keys)


@pytest.mark.parametrize("schedule", ["0 0 29 2 *", "0 0 L 4 *", "0 0 31 * *", "@quarterly"])
def test_a_rare_schedule_is_accepted(schedule):
    study = Study(target="y", schedule=schedule, score={"schedule": schedule})
    assert study.schedule == study.score.schedule == schedule
