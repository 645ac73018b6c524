import json
import os

import pandas as pd
import pytest
import sqlalchemy
from support import postgres
from support.programs import give_airflow, lacre
from support.tables import table

pytestmark = pytest.mark.services
PASSWORD = "s3cret-pw"


def test_a_study_reads_and_scores_through_a_connection_whose_password_stays_secret(
    home, write_study
):
    give_airflow(home)
    rows = pd.concat([table(1000), table(7, seed=1).assign(y=None)]).astype({"y": "Int64"})
    with postgres.running(PASSWORD) as port:
        address = f"ana:{PASSWORD}@127.0.0.1:{port}/polls"
        engine = sqlalchemy.create_engine(
            f"postgresql+psycopg2://{address}", poolclass=sqlalchemy.NullPool
        )
        rows.to_sql("answers", engine, index=False)
        environment = os.environ | {"AIRFLOW_CONN_POLLS": f"postgres://{address}"}

        def study(sql, connection="polls"):
            source = {"connection": connection, "sql": sql}
            score = {"output": {"connection": "polls", "table": "risk"}}
            return write_study(data={"source": source}, models=["logistic"], score=score)

        path = study("select a::numeric, b, colour, y from answers where colour not like '%:x%'")
        said = [
            lacre(command, path, "--json", env=environment) for command in ("check", "run", "score")
        ]
        assert [done.returncode for done in said] == [0, 0, 0], said
        assert json.loads(said[0].stdout)["columns"]["a"] == "number"
        assert json.loads(said[1].stdout)["samples"]["train"]["rows"] == 700
        assert len(pd.read_sql("select * from risk", engine)) == 7

        wrong = environment | {"AIRFLOW_CONN_WRONG": f"postgres://{address.replace('ana', 'bia')}"}
        for sql, connection, expected in [
            ("select * from absent", "polls", '"absent" does not exist'),
            ("delete from answers", "polls", "must be a query"),
            ("with gone as (delete from answers returning *) table gone", "polls", "read-only"),
            ("commit; delete from answers; commit; select 1", "polls", "must be a query"),
            ("select 1", "wrong", "authentication failed"),
            ("select 1", "unknown", "AIRFLOW_CONN_UNKNOWN"),
        ]:
            said.append(lacre("run", study(sql, connection), "--direct", env=wrong))
            assert said[-1].returncode == 2
            assert expected in said[-1].stderr
        assert len(pd.read_sql("select * from answers", engine)) == len(rows)
    assert not any(PASSWORD in done.stdout + done.stderr for done in said)
    assert [p for p in home.rglob("*") if p.is_file() and PASSWORD.encode() in p.read_bytes()] == []
