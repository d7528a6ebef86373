"""Check tephra's CEL against the conformance tests of github.com/google/cel-spec.

    conformance.py EVALUATOR CEL_SPEC/tests/simple/testdata [-v]

EVALUATOR is build/tests/cel_evaluate. A test is *outside* if tephra refuses to compile it, which
leaves a pod pending, or if it needs protocol buffers, bytes or a container. Any other test must
give the published answer. -v lists those that are outside.
"""

import ast
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Message = dict[str, list[Any]]
Value = tuple[str, Any]

TOKEN = re.compile(r"""\s+|#.*|("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\[[\w./]+\](?=\s*[:{])"""
                   r"""|[\w.+-]+|\S)""")
SCALARS = {"int64_value": "int", "uint64_value": "uint"}


class Outside(Exception):
    """The test needs a kind of value that selectors do not have."""


def unquote(token: str) -> bytes:
    """Read a quoted string of protobuf's text format, whose escapes stand for bytes."""
    def as_bytes(text: str) -> str:
        return "".join(f"\\x{byte:02x}" for byte in text.encode())

    def plain(match: re.Match[str]) -> str:
        if match[0][0] != "\\":
            return as_bytes(match[0])
        if match[0][1] in "uU":
            return as_bytes(chr(int(match[0][2:], 16)))
        return "?" if match[0] == "\\?" else match[0]

    return bytes(ast.literal_eval("b" + re.sub(r"\\u\w{4}|\\U\w{8}|\\.|[^\0-\x7f]", plain, token)))


def read_message(tokens: list[str]) -> Message:
    """Take one message off the end of the reversed tokens."""
    message: Message = {}
    while tokens and (name := tokens.pop()) not in "}>":
        if name in ",;":
            continue
        while tokens[-1] == ":":
            tokens.pop()
        values = message.setdefault(name, [])
        if tokens[-1] != "[":
            values.append(read_field(tokens))
            continue
        while tokens.pop() != "]":
            if tokens[-1] != "]":
                values.append(read_field(tokens))
    return message


def read_field(tokens: list[str]) -> Any:
    if tokens[-1][0] not in "\"'":
        token = tokens.pop()
        return read_message(tokens) if token in "{<" else token
    text = b""
    while tokens and tokens[-1][0] in "\"'":
        text += unquote(tokens.pop())
    return text


def published(message: Message) -> Value:
    (kind, (content, *_)), = message.items()
    if kind in SCALARS:
        return SCALARS[kind], int(content)
    if kind == "double_value":
        return "double", repr(float(content))
    if kind == "bool_value":
        return "bool", int(content == "true")
    if kind == "null_value":
        return "null_type", 0
    if kind in ("string_value", "type_value"):
        return kind.removesuffix("_value"), content.decode()
    if kind == "list_value":
        return "list", [published(item) for item in content.get("values", [])]
    if kind == "map_value":
        return "map", sorted((published(entry["key"][0]), published(entry["value"][0]))
                             for entry in content.get("entries", []))
    raise Outside(kind)


def printed(kind: str, content: Any) -> Value:
    if kind == "string":
        return kind, bytes.fromhex(content).decode()
    if kind == "double":
        return kind, repr(float.fromhex(content))
    if kind in ("list", "map", "optional_type"):
        items = [printed(*item) for item in content]
        return kind, sorted(zip(items[::2], items[1::2])) if kind == "map" else items
    return kind, content


def literal(value: Value) -> str:
    kind, content = value
    if kind == "list":
        return "[" + ", ".join(map(literal, content)) + "]"
    if kind == "map":
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in content) + "}"
    return {"string": json.dumps(content, ensure_ascii=False), "double": f"double('{content}')",
            "uint": f"{content}u", "bool": "true" if content else "false",
            "null_type": "null"}.get(kind, str(content))


def question(test: Message) -> tuple[str, Value]:
    """Return the expression, with its variables bound, and the answer."""
    expression = test["expr"][0].decode()
    if "container" in test or "check_only" in test or "\0" in expression:
        raise Outside("a container, the type checker or a NUL")
    for binding in test.get("bindings", []):
        value = literal(published(binding["value"][0]["value"][0]))
        expression = f"cel.bind({binding['key'][0].decode()}, {value}, {expression})"
    if "eval_error" in test or "any_eval_errors" in test:
        return expression, ("error", 0)
    answer = test.get("typed_result", [{}])[0].get("result") or test.get("value")
    return expression, published(answer[0]) if answer else ("bool", 1)


def check_file(evaluator: str, path: Path) -> Iterator[tuple[str, str]]:
    """Yield the verdict on each test, and a description."""
    tokens = [token for token in TOKEN.findall(path.read_text()) if token]
    questions = []
    for section in read_message(tokens[::-1]).get("section", []):
        for test in section.get("test", []):
            try:
                questions.append(question(test))
            except Outside as why:
                yield "outside", f"{test['expr'][0].decode()}: needs {why}"
    lines = subprocess.run([evaluator], input="".join(text + "\0" for text, _ in questions),
                           stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    for (text, expected), line in zip(questions, lines, strict=True):
        got = printed(*json.loads(line))
        verdict = "outside" if got[0] == "refused" else "agree" if got == expected else "differ"
        yield verdict, f"{text}: expected {expected}, got {got}"


def main() -> int:
    paths = sorted(Path(sys.argv[2]).glob("*.textproto")) if len(sys.argv) > 2 else []
    if not paths:
        print(__doc__, file=sys.stderr)
        return 2
    counts: Counter[str] = Counter()
    for path in paths:
        for verdict, description in check_file(sys.argv[1], path):
            counts[verdict] += 1
            if verdict == "differ" or (verdict == "outside" and "-v" in sys.argv):
                print(f"{path.stem}: {verdict}: {description}")
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in ("agree", "differ", "outside")))
    return 1 if counts["differ"] or not counts["agree"] else 0


if __name__ == "__main__":
    sys.exit(main())
