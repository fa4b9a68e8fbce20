"""Store a fact and a procedure that rests on it, forget the fact, and see the
procedure refused. Usage: python3 remember.py DIR/premise.sock"""

import json
import sys

import redis

premise = redis.Redis(unix_socket_path=sys.argv[1])


def call(op, **request):
    return json.loads(premise.execute_command("CALL", op, json.dumps(request)))


fact = call("put", content="Deploys go to api.example.com")["record"]
procedure = call(
    "put",
    lane="procedures",
    content="POST the build to api.example.com/deploy",
    cites=[fact["ref"]],
)["record"]
print(premise.get(procedure["id"]).decode())

call("forget", id=fact["id"], reason="endpoint retired")
try:
    premise.get(procedure["id"])
except redis.ResponseError as refusal:
    # An error is its code in capitals, a space, and a JSON object.
    error = json.loads(str(refusal).partition(" ")[2])
    print(f"{error['code']}: {error['cause']['reason']}")
