"""A scan in brief: its counts, its representative files, and a graph small enough to draw."""

import math
from collections import Counter
from dataclasses import asdict
from typing import Any

from ...tasks.tree import parents
from .graph import File, Scan, counted

MAX_NODES = 40


def representative(scan: Scan, count: int = 10) -> list[File]:
    """The source files to read first: large, and much depended on."""

    def weight(file: File) -> float:
        return math.log1p(file.lines) * (1 + math.log1p(len(scan.users[file.path])))

    return sorted(scan.having("source"), key=weight, reverse=True)[:count]


def overview(scan: Scan) -> dict[str, Any]:
    """The content of a suite's repository.json."""
    files = scan.files.values()
    return {
        "name": scan.name,
        "commit": scan.commit,
        "files": len(files),
        "lines": sum(file.lines for file in files),
        "languages": counted(file.language for file in files),
        "roles": counted(file.role for file in files),
        "graph": _small_graph(scan),
    }


def as_json(scan: Scan) -> dict[str, Any]:
    inventory = [
        {"path": path, "language": file.language, "role": file.role, "lines": file.lines}
        | {"symbols": sorted(file.facts.defines | file.facts.private)}
        for path, file in scan.files.items()
    ]
    return overview(scan) | {
        "representative": [file.path for file in representative(scan)],
        "inventory": inventory,
        "edges": [asdict(edge) for edge in scan.edges],
    }


def _small_graph(scan: Scan) -> dict[str, Any]:
    """The source files, or where they are too many their folders, with the number of dependencies between them."""
    pairs = {(edge.source, edge.target) for edge in scan.edges}
    pairs = {pair for pair in pairs if all(scan.files[path].role == "source" for path in pair)} or pairs
    node = _grouped({path for pair in pairs for path in pair})
    weights = Counter((node[a], node[b]) for a, b in sorted(pairs) if node[a] != node[b])
    busiest = Counter(name for pair in weights.elements() for name in pair).most_common(MAX_NODES)
    index = {name: number for number, name in enumerate(sorted(name for name, _ in busiest))}
    edges = [[index[a], index[b], weight] for (a, b), weight in weights.items() if a in index and b in index]
    return {"nodes": list(index), "edges": sorted(edges)}


def _grouped(paths: set[str]) -> dict[str, str]:
    """Each path's node. Folders are opened, the fullest first, while there is room or too little to see."""
    chains = {path: [*(f"{folder}/" for folder in reversed(list(parents(path)))), path] for path in sorted(paths)}
    while True:
        sizes = Counter(chain[0] for chain in chains.values())
        inner = Counter(chain[0] for chain in {tuple(chain[:2]) for chain in chains.values() if chain[1:]})
        fitting = (name for name, _ in sizes.most_common() if inner[name])
        folder = next((name for name in fitting if len(sizes) + inner[name] <= MAX_NODES + 1 or len(sizes) < 5), None)
        if folder is None:
            return {path: chain[0] for path, chain in chains.items()}
        chains = {path: chain[1:] if chain[0] == folder else chain for path, chain in chains.items()}
