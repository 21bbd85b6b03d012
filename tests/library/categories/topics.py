"""Good mail on a few topics, each with its own words and senders."""

import random

from tests.support import COMMON, message

TOPICS = {
    "Garden": "compost seedling trellis mulch tulip prune orchard greenhouse spade hedge".split(),
    "Receipts": "invoice total payment order refund subtotal shipped billing card statement".split(),
    "Choir": "rehearsal soprano tenor anthem score conductor concert harmony alto descant".split(),
    "Sailing": "keel spinnaker harbour regatta rudder tide mooring halyard buoy skipper".split(),
}


def on(topic, count, start=0, headers=""):
    def one(number):
        chance = random.Random(f"{topic}{number}")
        words = chance.choices(TOPICS[topic], k=20) + chance.choices(COMMON, k=10)
        chance.shuffle(words)
        return message(
            " ".join(chance.choices(TOPICS[topic], k=3)),
            " ".join(words) + ".\n",
            f"{TOPICS[topic][number % 2]}@{topic.lower()}.example.org",
            f"{headers}Message-ID: <{topic}{number}@example.org>\n",
        )

    return [one(number) for number in range(start, start + count)]
