"""redis-py sends a whole pipeline before it reads, and wraps it in MULTI by default."""

import json
import sys

import redis

premise = redis.Redis(unix_socket_path=sys.argv[1])
put = json.dumps({"id": "a", "content": "é" * 100})
try:
    premise.pipeline().execute_command("CALL", "put", put).get("a").execute()
except redis.ResponseError as refusal:
    print("transaction=False" in str(refusal), premise.get("a"))

writes = premise.pipeline()
writes.execute_command("CALL", "put", json.dumps({"id": "1", "content": "one"}))
writes.execute_command("CALL", "put", json.dumps({"id": "2", "content": "two", "cites": ["1"]}))
print(len(writes.execute()), premise.pipeline().get("1").get("0").mget("2").execute())

pipeline = premise.pipeline(transaction=False).execute_command("CALL", "put", put)
for _ in range(20_000):
    pipeline.get("a")
print(pipeline.execute().count(("é" * 100).encode()), premise.ping(), premise.info()["loading"])
