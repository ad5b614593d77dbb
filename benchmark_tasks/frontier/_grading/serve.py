"""The solution's side of a Candidate. Reads the driver's source, then calls to it, one JSON value a line."""

import json
import os
import sys
import traceback
import types

requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)  # What the solution prints is not a reply.


def send(kind, value):
    print(json.dumps({kind: value}), file=replies, flush=True)


def ask(*question):
    send("ask", question)
    return json.loads(requests.readline())


sys.modules["driver"] = types.ModuleType("driver")
driver = vars(sys.modules["driver"])
driver["ask"] = ask
while line := requests.readline():
    request = json.loads(line)
    try:
        send("result", exec(request, driver) if isinstance(request, str) else driver[request[0]](*request[1]))
    except Exception:
        send("error", traceback.format_exc())
