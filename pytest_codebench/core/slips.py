"""What is probably wrong with a file that a parser refused, as the end of a message."""

import re

NO_BREAK = "the line has a no-break space"

_ANYWHERE = {r"^```": "remove the Markdown fence around it", r"\xa0": NO_BREAK, r"[“”]": "the line has curly quotes"}
_JSON = {r"^\s*(//|/\*|#)": "JSON has no comments", r"^\s*[]}]|,\s*[]}]": "is there a comma too many?", **_ANYWHERE}
_YAML = {r"^ *\t": "indent with spaces, not tabs", **_ANYWHERE}


def json_slip(text: str, line: int) -> str:
    return _slip(text, line, _JSON)


def yaml_slip(text: str, line: int) -> str:
    """Where a no-break space stands for a space, the parser stumbles only later."""
    if slip := _slip(text, line, _YAML):
        return slip
    before = enumerate(text.split("\n", line)[:line], 1)
    found = [number for number, said in before if re.match(r"[ -]*([\w-]+:)?\xa0", said[:2000])]
    return f"; line {found[-1]} has a no-break space" if found else ""


def toml_slip(text: str, error: ValueError) -> str:
    line = re.search(r"\(at line (\d+)", str(error))
    return _slip(text, int(line[1]), _ANYWHERE) if line else ""


def _slip(text: str, line: int, usual: dict[str, str]) -> str:
    said = "".join(text.split("\n", line)[line - 1 : line])[:2000]
    return next((f"; {advice}" for pattern, advice in usual.items() if re.search(pattern, said)), "")
