"""Keep a vector store from serving what is no longer true: store each record's
ref beside its vector, and pass every result through `check`.
Usage: python3 gate_vectors.py DIR/premise.sock"""

import json
import math
import sys
from collections import Counter

import redis

premise = redis.Redis(unix_socket_path=sys.argv[1])
vectors = []  # (vector, ref, text): stands in for your vector store


def call(op, **request):
    return json.loads(premise.execute_command("CALL", op, json.dumps(request)))


def embed(text):  # stands in for your embedding model
    counts = Counter(text.lower().split())
    length = math.hypot(*counts.values())
    return {word: count / length for word, count in counts.items()}


def remember(text, cites=()):
    record = call("put", content=text, cites=cites)["record"]
    vectors.append((embed(text), record["ref"], text))
    return record


def recall(question, k=1):
    query = embed(question)
    nearest = sorted(vectors, key=lambda row: -sum(query.get(w, 0) * x for w, x in row[0].items()))
    candidates = nearest[: 4 * k]  # fetch more than you need: some may be dead
    states = call("check", ids=[ref for _, ref, _ in candidates])["states"]
    return [text for _, ref, text in candidates if states[ref] == "valid"][:k]


window = remember("The return window is 30 days")
remember("Refund an order within 30 days", cites=[window["ref"]])
remember("Ask a manager before you refund a gift card")
print(recall("refund an order"))

# The vector store is not told, and still holds the advice that rested on this.
call("forget", id=window["id"], reason="the policy changed")
print(recall("refund an order"))
