"""Affectory: pre-label texts with valence, arousal, dominance and emotions, correct them, and export them."""

from typing import TYPE_CHECKING, Any

from .values import AffectoryError

if TYPE_CHECKING:
    from .api import label, open_project

__all__ = ["AffectoryError", "label", "open_project"]


def __getattr__(name: str) -> Any:
    # The API needs pandas, which the command should not have to wait for.
    if name in __all__:
        from . import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
