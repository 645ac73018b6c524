import pytest
from support.tables import table

from lacre import StudyError
from lacre.judging.result import Estimate
from lacre.records.ledger_store import read_ledger
from lacre.records.study_store import Finished, StudyStore


def test_a_study_that_has_lost_its_ledger_is_not_dealt_afresh():
    store = StudyStore("study")
    assert read_ledger(store, table())[0] == 0
    texts = {name: "x" for name, field in Finished.model_fields.items() if field.annotation is str}
    store.mark_finished(Finished(**texts, model_version=1, score=Estimate(value=0.5)))
    with pytest.raises(StudyError, match="Restore that folder from a backup"):
        read_ledger(store, table())
