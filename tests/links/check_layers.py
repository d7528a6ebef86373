"""Hold each folder of the core to the folders below it, by includes and by undefined symbols.

    check_layers.py SOURCE_DIR OBJECT_DIR

OBJECT_DIR has an object file core/FOLDER/NAME.c.o for each source. The headers directly in core/
are the vocabulary that all may include. The sources there join the folders, and none may call them.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. A folder may use those of earlier rows, and not its neighbours in a row.
LAYERS = [["base"], ["json"], ["record"], ["model"], ["cel"], ["cycle"], ["search"], ["plan"],
          ["actions", "plugins"], ["config"], ["state"], [""], ["query"]]
LEVEL = {folder: level for level, row in enumerate(LAYERS) for folder in row}
INCLUDE = re.compile(r'^\s*#\s*include\s*"core/(\w+)/', re.MULTILINE)


def folder_of(path: Path) -> str:
    """For a path that begins with core/."""
    return path.parts[1] if len(path.parts) > 2 else ""


def may_use(user: str, used: str) -> bool:
    return user == used or LEVEL.get(used, len(LAYERS)) < LEVEL.get(user, 0)


def include_faults(root: Path, sources: list[Path]) -> Iterator[str]:
    for source in sources:
        if folder_of(source) not in LEVEL:
            yield f"{source} is in a folder that has no layer"
            continue
        for used in INCLUDE.findall((root / source).read_text()):
            if not may_use(folder_of(source), used):
                yield f"{source} includes a header of core/{used}, which is not below it"


def symbol_faults(objects: Path, sources: list[Path]) -> Iterator[str]:
    names = [f"{source}.o" for source in sources if source.suffix == ".c"]
    listing = subprocess.run(["nm", "-A", "-P", "-g", *names], cwd=objects, check=True,
                             stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True).stdout
    rows = re.findall(r"^(\S+)\.o: (?!_)(\S+) (\w)", listing, re.MULTILINE)
    owners = {symbol: folder_of(Path(source)) for source, symbol, kind in rows if kind != "U"}
    for source, symbol, kind in rows:
        user = folder_of(Path(source))
        if kind == "U" and symbol in owners and not may_use(user, owners[symbol]):
            yield f"{source} uses {symbol} of core/{owners[symbol]}, which is not below it"


def main() -> int:
    root, objects = Path(sys.argv[1]), Path(sys.argv[2])
    sources = sorted(path.relative_to(root) for path in (root / "core").rglob("*.[ch]"))
    above_base = [source for source in sources if folder_of(source) != "base"]
    faults = [*include_faults(root, sources), *symbol_faults(objects, above_base)]
    print("\n".join(faults) or "each folder of the core uses only those below it")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
