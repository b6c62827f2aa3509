"""Where Affectory keeps its data."""

import os
from pathlib import Path

import platformdirs


def home_folder() -> Path:
    named = os.environ.get("AFFECTORY_HOME")
    return Path(named).expanduser().resolve() if named else platformdirs.user_data_path("affectory", appauthor=False)
