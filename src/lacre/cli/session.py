"""A command's streams and exit code: results on stdout, messages on stderr, chatter in a log."""

import atexit
import gc
import os
import re
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FAULT, FAILURE, INTERRUPTED = 2, 1, 130
_LOGS_KEPT = 50


class Screen:
    """Owns the real stdout and stderr. Whatever libraries print, even from C, goes to the log."""

    def __init__(self) -> None:
        self.out, self.err = (os.fdopen(os.dup(fd), "w", 1, "utf-8", "replace") for fd in (1, 2))
        self.log: Path | None = None
        self.start, self.last_step = time.monotonic(), ""
        with tempfile.TemporaryFile() as sink:
            self._divert(sink.fileno())

    def _divert(self, descriptor: int) -> None:
        for stream, fd in ((sys.stdout, 1), (sys.stderr, 2)):
            stream.flush()
            os.dup2(descriptor, fd)

    def keep_log(self, name: str) -> Path:
        from lacre.records import settings
        from lacre.records.study_store import stamp

        (folder := settings.made_home() / "logs" / "commands").mkdir(parents=True, exist_ok=True)
        for old in sorted(folder.iterdir())[:-_LOGS_KEPT]:
            old.unlink(missing_ok=True)
        self.log = folder / f"{stamp()}_{name}.log"
        with self.log.open("ab") as file:
            self._divert(file.fileno())
        return self.log

    def print(self, text: str) -> None:
        print(_harmless(text), file=self.out)

    def say(self, text: str) -> None:
        print(_harmless(text), file=self.err)

    def step(self, name: str) -> None:
        if name != self.last_step:
            self.say(f"{time.monotonic() - self.start:5.1f}s  {name}")
        self.last_step = name

    def show(self, record: Any, view: Callable[[Any], Iterator[str]], as_json: bool) -> None:
        if as_json:
            print(record.model_dump_json(indent=1), file=self.out)
        else:
            self.print("\n".join(view(record)))


def _harmless(text: str) -> str:
    """The text without the control characters by which a cell could steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


@contextmanager
def session() -> Iterator[Screen]:
    from lacre.columns.errors import StudyError
    from lacre.study.errors import RunError
    from lacre.study.secrets import redact

    # The libraries load a million objects that live until the end. By default the garbage
    # collector goes over them again and again, and once more at exit, for a third of a small run.
    gc.set_threshold(20_000, 10, 100)
    atexit.register(gc.freeze)
    screen = Screen()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield screen
    except StudyError as error:
        screen.say(str(error))
        sys.exit(FAULT)
    except KeyboardInterrupt:
        screen.say("Interrupted. Nothing that was stored is harmed.")
        # Threads that are still fitting would hold an ordinary exit back.
        os._exit(INTERRUPTED)
    except BrokenPipeError:
        os._exit(FAILURE)
    except Exception as error:
        cause = str(error) if isinstance(error, RunError) else f"{type(error).__name__}: {error}"
        screen.say(f"Failed: {redact(cause)}")
        details = redact(traceback.format_exc())
        if screen.log:
            print(details, file=sys.stderr)
            screen.say(f"The log is {screen.log}")
        elif not isinstance(error, RunError | PermissionError):
            screen.say(details)
        sys.exit(FAILURE)
