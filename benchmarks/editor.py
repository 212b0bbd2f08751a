"""Times an edit to its diagnostics, through a warm `ascendlint server` with no debounce.

For each of a seeded sample of operators, one host file and one kernel file are opened in turn.
An edit puts a new comment line at the top, which moves everything in the file.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from ascendlint.project.discovery import discover
from ascendlint.project.places import in_tests, side_folder
from ascendlint.source import Source


class Client:
    def __init__(self) -> None:
        command = [sys.executable, "-m", "ascendlint", "server", "--debounce", "0"]
        self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._send("initialize", {"processId": None, "rootUri": None, "capabilities": {}}, id=1)
        self._receive()
        self._send("initialized", {})

    def times(self, path: str) -> tuple[float, float]:
        """Milliseconds to open a file, and for an edit of it."""
        uri, text = Path(path).as_uri(), Source.read(path).text
        document = {"uri": uri, "version": 0, "languageId": "cpp", "text": text}
        opening = self._time("didOpen", {"textDocument": document})
        changed = {"uri": uri, "version": 1}
        changes = [{"text": "// typed\n" + text}]
        edit = self._time("didChange", {"textDocument": changed, "contentChanges": changes})
        self._time("didClose", {"textDocument": {"uri": uri}})
        return opening, edit

    def close(self) -> None:
        self._server.communicate()

    def _time(self, event: str, params: dict[str, Any]) -> float:
        start = time.perf_counter()
        self._send(f"textDocument/{event}", params)
        message = self._receive()
        if message["method"] != "textDocument/publishDiagnostics":
            raise SystemExit(f"the server said: {message}")
        return (time.perf_counter() - start) * 1000

    def _send(self, method: str, params: dict[str, Any], **more: int) -> None:
        assert self._server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self) -> Any:
        assert self._server.stdout
        lines = iter(self._server.stdout.readline, b"\r\n")
        headers = dict(line.split(b": ") for line in lines)
        return json.loads(self._server.stdout.read(int(headers[b"Content-Length"])))


def sample(project: str, count: int, seed: int) -> list[str]:
    tree = discover([project])[0]
    operators: dict[Path, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in tree.files:
        if (side := side_folder(path)) and not in_tests(path, tree.root):
            operators[Path(side).parent][side].append(path)
    whole = [sides for sides in operators.values() if len(sides) == 2]
    chance = random.Random(seed)
    chosen = chance.sample(whole, min(count, len(whole)))
    return [chance.choice(files) for sides in chosen for files in sides.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--operators", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    paths = sample(str(arguments.project.resolve()), arguments.operators, arguments.seed)
    if not paths:
        parser.error("no operator there has both an op_host and an op_kernel folder")
    client = Client()
    openings, edits = zip(*map(client.times, paths), strict=True)
    client.close()
    print(f"{len(paths)} files of {len(paths) // 2} operators")
    print(f"first file, with the survey of the project: {openings[0]:.0f} ms")
    for name, times in ("open", openings[1:]), ("edit", edits):
        median, high = statistics.median(times), sorted(times)[len(times) * 9 // 10]
        print(f"{name}: median {median:.0f} ms, 90% {high:.0f} ms, worst {max(times):.0f} ms")


if __name__ == "__main__":
    main()
