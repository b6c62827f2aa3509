"""The parts of the pages that run in the browser. Each is a plain ES module under assets/."""

import hashlib
import html
import mimetypes
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import streamlit as st

ASSETS = Path(__file__).with_name("assets")
# The address changes with the files, so that no browser runs an old module against a new server.
_CONTENT = b"".join(path.read_bytes() for path in sorted(ASSETS.rglob("*.*"))) + version("plotly").encode()
ASSETS_URL = f"/widgets/{hashlib.sha256(_CONTENT).hexdigest()[:10]}"

mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and browsers then refuse a module.


def widget(module: str, data: dict[str, Any], *, key: str, isolated: bool = True, event: str | None = None) -> Any:
    """Mount `<module>.js`, with `<module>.html` and `<module>.css` where they exist. Gives what `event` sent."""
    markup, style = (
        path.read_text(encoding="utf-8") if path.exists() else None
        for path in (ASSETS / f"{module}.html", ASSETS / f"{module}.css")
    )
    # Streamlit takes a script of one line for a path.
    script = (
        f"const loaded = await import(`${{location.origin}}{ASSETS_URL}/{module}.js`);\nexport default loaded.default;"
    )
    mount = st.components.v2.component(
        module.replace("/", "_"), html=markup, css=style, js=script, isolate_styles=isolated
    )
    listening: dict[str, Any] = {f"on_{event}_change": lambda: None} if event else {}
    return mount(data=data, key=key, **listening).get(event or "")


def notice(text: object, kind: Literal["info", "success", "error"] = "info") -> None:
    """Like `st.info`, but for text that may quote a user's: it is never read as Markdown."""
    role = "alert" if kind == "error" else "status"
    st.html(f'<div class="notice {kind}" role="{role}">{html.escape(str(text))}</div>')
