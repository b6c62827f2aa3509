"""Published encoders, from the Hugging Face hub or from a folder."""

from collections.abc import Iterator
from contextlib import contextmanager

import transformers

from ...values import AffectoryError


@contextmanager
def loading_encoder(name: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        raise AffectoryError(
            f"Cannot load the encoder {name!r}. It must be a folder or a Hugging Face model: check the connection."
        ) from error
