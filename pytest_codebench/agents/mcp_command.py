"""Runs in the sandbox, for an agent whose only tool is a shell: `python3 mcp_command.py SERVER TOOL [JSON]`."""

import json
import sys
import urllib.request
from pathlib import Path


def main(server: str, tool: str, arguments: str = "{}") -> int:
    url = json.loads(Path(__file__).with_name("mcp.json").read_text())["mcpServers"][server]["url"]
    call = {"name": tool, "arguments": json.loads(arguments)}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).encode()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, body) as response:
        result = json.load(response)["result"]
    for part in result["content"]:
        print(part.get("text", f"[{part['type']} left out]"))
    return int(result.get("isError", False))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
