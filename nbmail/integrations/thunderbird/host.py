"""The native-messaging host of the Thunderbird add-on. docs/mail-clients.md has the requests."""

import base64
import json
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from nbmail import __version__
from nbmail.engine.verdicts import Reason
from nbmail.errors import NbmailError
from nbmail.library.changes import teaching
from nbmail.library.definitions import load_definitions
from nbmail.library.error_log import sentence_for
from nbmail.library.ingest import client_mail
from nbmail.library.judging.arriving import JudgedMessages, NotReady, judge_messages
from nbmail.library.languages import best_language
from nbmail.library.library import Library
from nbmail.library.model import category_model, training
from nbmail.library.task import Task
from nbmail.mail.message import MOST_BYTES, Message
from nbmail.wording import tr, use_language

MOST_FRAME_BYTES = MOST_BYTES * 3 // 2
"""Room for the largest message in base64, which is a third longer, and the JSON around it."""
CLUES_EACH_WAY = 5
"""As many as the add-on's popup shows without scrolling."""

_GUESSERS: list[category_model.Guesser] = []
_LENGTH = struct.Struct("=I")


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer requests until the stream ends. Each gets a reply, even if it fails."""

    def send(reply: dict[str, Any]) -> None:
        data = json.dumps(reply).encode()
        replies.write(_LENGTH.pack(len(data)) + data)
        replies.flush()

    try:
        for frame in frames(requests):
            try:
                send({"ok": True, **_answer(_parse(frame))})
            except Exception as error:
                send({"ok": False, "error": sentence_for(error)})
    except NbmailError as error:
        send({"ok": False, "error": sentence_for(error)})


def frames(stream: BinaryIO) -> Iterator[bytes]:
    """Yield each request's bytes, which native messaging sends after their length."""
    while prefix := stream.read(_LENGTH.size):
        (length,) = _LENGTH.unpack(prefix.ljust(_LENGTH.size, b"\0"))
        if length > MOST_FRAME_BYTES:
            raise NbmailError(tr("The message is larger than {size} MB.", size=MOST_BYTES >> 20))
        frame = stream.read(length)
        if len(prefix) < _LENGTH.size or len(frame) < length:
            raise NbmailError(tr("The request was cut short."))
        yield frame


def _parse(frame: bytes) -> dict[str, Any]:
    try:
        request = json.loads(frame)
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise NbmailError(tr("The request is not a JSON object."))
    return request


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    """Carry out one request, and return the fields of its reply."""
    command = request.get("command")
    use_language(best_language([str(request.get("language"))]))
    with Library(patience=client_mail.PATIENCE) as library:
        if command == "ping":
            return {"version": __version__, "labels": library.labels.count()}
        if command == "score":
            return _score(library, _message(request.get("message")))
        if command == "categorize":
            return {"category": _category(library, _message(request.get("message")))}
        if command == "explain":
            return _explanation(library, _message(request.get("message")))
        label, messages = request.get("label"), request.get("messages")
        if command == "train" and label in ("spam", "ham") and isinstance(messages, list):
            count = teaching.teach(library, map(_message, messages), label)
            failure = teaching.train_and_back_up(library)
            return {"count": count} | ({"warning": failure} if failure else {})
    raise NbmailError(
        tr("The add-on sent a request that this nbmail does not know; connect Thunderbird again, under File in nbmail.")
    )


def _judged(library: Library, message: Message, guesser: category_model.Guesser | None = None) -> JudgedMessages:
    """Judge a message. If the model is not ready this raises, and the add-on asks again later."""
    training.catch_up_unless_busy(library)
    judged = judge_messages(library, [message], guesser=guesser)
    if judged.judgement(0).reason is Reason.NOT_READY:
        raise NotReady
    return judged


def _score(library: Library, message: Message) -> dict[str, Any]:
    judgement = _judged(library, message).judgement(0)
    if judgement.verdict == "spam" and not judgement.label:
        teaching.remember_flagged(library, [message.id])
    return {"verdict": judgement.verdict, "score": judgement.score_for_clients, "reason": judgement.reason.code}


def _explanation(library: Library, message: Message) -> dict[str, Any]:
    """Gather a message's verdict and plainest clues for the add-on's popup."""
    found = _judged(library, message).explanation()
    clues = found.plainest(True, CLUES_EACH_WAY) + found.plainest(False, CLUES_EACH_WAY)
    return {
        "verdict": found.verdict,
        "reason": found.reason,
        "score": found.score,
        "label": found.label,
        "note": found.overruled or found.held_back,
        "clues": [
            {"name": clue.title[:100], "share": clue.share, "spam": clue.spam, "ham": clue.ham} for clue in clues
        ],
    }


def _category(library: Library, message: Message) -> dict[str, str] | None:
    """Find the name and the colour of a message's category. The guesser is kept for later requests."""
    _GUESSERS[:] = [category_model.train(library, load_definitions(library), Task(), *_GUESSERS)]
    category = _judged(library, message, _GUESSERS[0]).category(0)
    return category and {"name": category.name, "colour": category.colour}


def _message(encoded: Any) -> Message:
    """Decode a message that a request holds in base64."""
    try:
        return client_mail.message_from(base64.b64decode(encoded, validate=True))
    except (ValueError, TypeError):
        raise NbmailError(tr("The request's message is not base64.")) from None
