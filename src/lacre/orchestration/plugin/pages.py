"""Turning HTML into a response that is safe on Airflow's origin and at home in its frame."""

import base64
import hashlib
import re
from dataclasses import dataclass
from importlib.resources import files
from urllib.parse import urlsplit

from fastapi.responses import HTMLResponse
from markupsafe import Markup

from lacre.orchestration.dags.addresses import in_airflow
from lacre.records.storage import StoragePath
from lacre.report.templating import template
from lacre.study.language import _, speaking

_SCRIPT = files(__package__).joinpath("frame.js").read_text("utf-8")
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
# A page shows users' text and shares Airflow's origin, so it may run that one script and no other.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    f"connect-src 'self'; script-src 'sha256-{_SCRIPT_HASH}'",
    "Cache-Control": "no-store",
}
# A stored report has a policy of its own, for when it is opened as a file. The header replaces it.
_OWN_POLICY = re.compile(r'<meta http-equiv="Content-Security-Policy"[^>]*>')
_BANNER = Markup(
    '<p id="banner" role="note" style="margin:0 0 1.2rem;padding:.7rem 1rem;background:#e8f0f8;'
    'border-left:.4rem solid #1f4e79">{}</p>'
)

# A stored report and its plots are drawn in light colours, so the dark theme turns them round.
_DARK_REPORT = (
    "<style>@media screen { :root[data-theme=dark] { min-height: 100%; "
    "filter: invert(.93) hue-rotate(180deg); } }</style>"
)


@dataclass(frozen=True)
class Page:
    html: str
    status: int = 200

    def response(self, watch: str = "", seen: str = "") -> HTMLResponse:
        """The page loads itself again when the address `watch` stops answering `seen`."""
        script = Markup('<script data-watch="{}" data-seen="{}">{}</script>')
        page = self.opening_with(script.format(watch, seen, Markup(_SCRIPT)))
        return HTMLResponse(_OWN_POLICY.sub("", page.html, count=1), self.status, HEADERS)

    def with_banner(self, message: str, **values: object) -> "Page":
        """A sentence above a stored report, in the report's language."""
        with speaking("pt" if re.search(r'<html lang="pt', self.html) else "en"):
            return self.opening_with(_BANNER.format(_(message, **values)))

    def opening_with(self, markup: str) -> "Page":
        html = re.sub(r"<body[^>]*>", lambda body: body[0] + str(markup), self.html, count=1)
        return Page(html, self.status)


def report_page(file: StoragePath) -> Page:
    return Page(file.read().decode()).opening_with(_DARK_REPORT)


def notice(
    title: str, *paragraphs: str, cause: str = "", link: tuple[str, str] | None = None
) -> Page:
    """What stands where there is no report. `link` is a text and a path in Airflow's UI."""
    html = template("notice.html").render(
        title=title, paragraphs=paragraphs, cause=cause, link=link, root=root()
    )
    return Page(html, 404)


def root() -> str:
    """The path under which Airflow is served; usually none."""
    return urlsplit(in_airflow("")).path
