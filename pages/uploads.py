"""An uploaded file, on disk for as long as a reader needs it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile


@contextmanager
def on_disk(file: UploadedFile) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="affectory-") as folder:
        path = Path(folder) / (Path(file.name.replace("\\", "/").replace("\0", "")).name.lstrip(".")[-80:] or "file")
        path.write_bytes(file.getbuffer())
        yield path
