"""Tells what a sandboxed upstream can see. It has no dependencies, so that it starts quickly."""

import json
import os
import sys


def read(path):
    try:
        return "read " + (str(os.listdir(path)) if os.path.isdir(path) else str(len(open(path, "rb").read())))
    except OSError as error:
        return error.strerror


def call(arguments):
    if "path" in arguments:
        return read(arguments["path"])
    with open("own.txt", "w") as own:
        own.write("private")
    return json.dumps({"pid": os.getpid(), "dir": os.getcwd(), "pod": os.uname().nodename, "env": dict(os.environ)})


for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    result = {}
    if request["method"] == "initialize":
        result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "look", "version": "1"}}
    elif request["method"] == "tools/list":
        result = {"tools": [{"name": "look", "inputSchema": {"type": "object"}}]}
    elif request["method"] == "tools/call":
        result = {"content": [{"type": "text", "text": call(request["params"].get("arguments") or {})}]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
