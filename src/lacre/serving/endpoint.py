"""`lacre serve`: a web address that answers records with predictions, lookups included."""

import glob
import json
import socket
import time
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

import pandas as pd
import uvicorn
from fastapi import Body, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse

from lacre.columns.errors import StudyError
from lacre.library_warnings import data_warnings_hidden
from lacre.reading.request import Resolver
from lacre.records.moves import Champion
from lacre.records.registry import Registry
from lacre.records.study_store import StudyStore
from lacre.serving.batch import BatchPredictor
from lacre.serving.predict import predict_rows
from lacre.study.language import speaking
from lacre.study.schema import Study
from lacre.study.secrets import redact

_HOST = "127.0.0.1"
_REMOTE_SECONDS = 300
_USAGE = 'send JSON: a list of records, such as [{"customer": 7}].'


class Endpoint:
    """Keeps the model and the sources in memory, until the champion or a source changes."""

    def __init__(self, study: Study, version: int | None, resolver: Resolver) -> None:
        self.study, self.version, self.resolver = study, version, resolver
        self._predictor = BatchPredictor(study, version, resolver)
        self._champion = Champion(StudyStore(study.name), Registry(study.name))
        self._state, self._lock = self._state_now(), Lock()

    def answer(self, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
        with self._lock, speaking(self.study.language), data_warnings_hidden():
            if (state := self._state_now()) != self._state:
                self._predictor, self._state = (
                    BatchPredictor(self.study, self.version, self.resolver),
                    state,
                )
            # As objects, so that a blank in one record does not make floats of the others' long ids.
            found = predict_rows(self._predictor, pd.DataFrame(records, dtype=object))
        return list(
            json.loads(found.to_json(orient="records", date_format="iso", double_precision=15))
        )

    def _state_now(self) -> list[object]:
        """A file tells when it has changed. Any other source is read again every few minutes."""
        state: list[object] = [self.version or self._champion.current()]
        for source in filter(None, (each.source for each in self.study.readings.values())):
            if isinstance(source, str) and "://" not in source:
                pattern = str(
                    Path(source.partition(".zip/")[0] + ".zip" * (".zip/" in source)).expanduser()
                )
                names = glob.glob(pattern, root_dir=self.study.folder, recursive=True) or [pattern]  # noqa: PTH207
                files = [self.study.folder / name for name in sorted(names)]
                state += [(file, file.stat().st_mtime_ns) for file in files if file.exists()]
            else:
                state.append(time.monotonic() // _REMOTE_SECONDS)
        return state


def application(endpoint: Endpoint) -> FastAPI:
    app = FastAPI(openapi_url=None)
    # Without this, a web page could reach the endpoint by pointing a name of its own at this machine.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])

    @app.post("/predict")
    def predict(body: Annotated[Any, Body()]) -> Response:
        """MLflow's form, with the key `dataframe_records`, is answered in MLflow's form."""
        wrapped = isinstance(body, dict) and "dataframe_records" in body
        records = (
            body["dataframe_records"] if wrapped else [body] if isinstance(body, dict) else body
        )
        if not isinstance(records, list) or not all(isinstance(each, dict) for each in records):
            raise StudyError(_USAGE)
        if any(isinstance(cell, dict | list) for record in records for cell in record.values()):
            raise StudyError(f"a record holds a list or a record; {_USAGE}")
        found = endpoint.answer(records) if records else []
        return JSONResponse({"predictions": found} if wrapped else found)

    @app.exception_handler(StudyError)
    @app.exception_handler(RequestValidationError)
    def refuse(request: Request, error: Exception) -> Response:
        message = redact(str(error)) if isinstance(error, StudyError) else _USAGE
        return JSONResponse({"error": message}, 400)

    return app


def serve_study(
    study: Study, version: int | None, resolver: Resolver, port: int, say: Callable[[str], None]
) -> None:
    app = application(Endpoint(study, version, resolver))
    try:
        listening = socket.create_server((_HOST, port))
    except OSError as error:
        raise StudyError(
            f"port {port} cannot be used ({error.strerror}). Choose another with --port."
        ) from None
    say(f"POST JSON records to http://{_HOST}:{port}/predict. Ctrl-C stops it.")
    with listening:
        uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False)).run([listening])
