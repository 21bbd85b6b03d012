"""Reduce messages to what the judge needs of them, which is little for a worker to send back."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.engine.models import MODELS
from nbmail.engine.tokens.documents import Documents
from nbmail.library.ingest import batch_jobs
from nbmail.mail.message import Message


class Traits(NamedTuple):
    """The tokens of some messages, and where they come from. Each field has one value for each message."""

    ids: list[bytes]
    documents: Documents
    senders: list[str]
    list_ids: list[str]
    list_carriers: list[str]
    proofs: Ints

    @classmethod
    def of(cls, messages: Sequence[Message], documents: Documents) -> Self:
        envelopes = [message.envelope for message in messages]
        return cls(
            [message.id for message in messages],
            documents,
            [message.sender for message in messages],
            [envelope.list_id for envelope in envelopes],
            [envelope.list_carrier for envelope in envelopes],
            np.array([envelope.proof for envelope in envelopes], np.int64),
        )


def read_traits(model_name: str, batch: list[batch_jobs.Raw], bodies: bool = True) -> Traits:
    """Parse and tokenize a batch, or without `bodies` only its headers."""
    messages = [raw.message() for raw in batch]
    return Traits.of(messages, batch_jobs.documents_of(MODELS[model_name], messages, bodies))
