"""Check that the compiler has vectorised each AVX2 loop: it leaves one scalar without a word.

    check_vectors.py ARCHIVE
"""

import re
import subprocess
import sys

WIDE_FUNCTION = re.compile(r"<(\w+_wide)[.\w]*>:\n((?:.+\n)+)")
FOUR_DOUBLES = re.compile(r"\bv(add|sub|mul|div|min|max|cmp\w*)pd\b.*%ymm")


def main() -> int:
    listing = subprocess.run(["objdump", "-d", "--no-show-raw-insn", sys.argv[1]], check=True,
                             stdout=subprocess.PIPE, text=True).stdout
    functions = WIDE_FUNCTION.findall(listing)
    scalar = [name for name, code in functions if not FOUR_DOUBLES.search(code)]
    print(f"{len(functions)} AVX2 loops; not vectorised: {', '.join(scalar) or 'none'}")
    return 1 if scalar or not functions else 0


if __name__ == "__main__":
    sys.exit(main())
