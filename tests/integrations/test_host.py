import base64
import io
import json
import struct

import pytest

from nbmail.integrations.thunderbird.host import frames, serve
from nbmail.library.task import Task
from tests.support import call, invented, teach, write

SPAM = base64.b64encode(invented("spam", 1)).decode()


def framed(*requests):
    bodies = [request if isinstance(request, bytes) else json.dumps(request).encode() for request in requests]
    return b"".join(struct.pack("=I", len(body)) + body for body in bodies)


def replies(data):
    return [json.loads(frame) for frame in frames(io.BytesIO(data))]


def test_score_explain_and_train(tmp_path):
    teach(tmp_path)
    score, explain = ({"command": command, "message": SPAM} for command in ("score", "explain"))
    train = {"command": "train", "label": "ham", "messages": [SPAM]}
    first, why, trained, again = replies(call("nbmail-host", data=framed(score, explain, train, score)).stdout)
    assert (first["verdict"], why["score"]) == ("spam", first["score"])
    assert why["clues"][0]["share"] > 0
    assert (trained, again) == (
        {"ok": True, "count": 1},
        {"ok": True, "verdict": "ham", "score": 0.0, "reason": "label"},
    )


@pytest.mark.parametrize(
    "data",
    [
        framed(b"not json"),
        framed(b"\xff"),
        framed(b"[" * 100_000),
        framed([]),
        framed({"command": "score", "message": "é"}),
        framed({"command": "score"}),
        framed({"command": "train", "label": "maybe", "messages": []}),
        b"\1\0",
        b"\x09\0\0\0{}",
        b"\xff\xff\xff\xff",
    ],
    ids=range(10),
)
def test_a_bad_request_gets_a_plain_refusal(data):
    out = io.BytesIO()
    serve(io.BytesIO(data), out)
    (reply,) = replies(out.getvalue())
    assert not reply["ok"]
    assert "bug" not in reply["error"]


def test_while_the_model_is_rebuilt_the_add_on_is_told_to_ask_again(tmp_path, library):
    teach(tmp_path)
    library.model_stores["default"].discard()
    request = framed({"command": "score", "message": SPAM})
    with library.lock("model-default", Task()):
        (reply,) = replies(call("nbmail-host", data=request).stdout)
    assert reply == {"ok": False, "error": "The model is being rebuilt; try again in a moment."}
    assert replies(call("nbmail-host", data=request).stdout)[0]["verdict"] == "spam"


def test_only_a_score_that_the_add_on_acts_on_is_remembered(tmp_path, library):
    teach(tmp_path)
    for command, remembered in (("explain", 0), ("categorize", 0), ("score", 1)):
        serve(io.BytesIO(framed({"command": command, "message": SPAM})), io.BytesIO())
        assert len(library.choices.flagged()) == remembered


def test_a_failed_backup_is_told_to_the_add_on(home):
    write(home / "backups", b"a file in the folder's place")
    (reply,) = replies(
        call("nbmail-host", data=framed({"command": "train", "label": "spam", "messages": [SPAM]})).stdout
    )
    assert (reply["count"], "automatic backup failed" in reply["warning"]) == (1, True)
