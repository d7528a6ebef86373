"""Sum the JUnit reports of ctest and pytest into one line, and exit with 1 if a test failed."""

import os
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

# ctest sees a program of many tests as one; Check prints how many it ran.
CHECK_TOTALS = re.compile(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)")
# Data from other projects is optional everywhere, so its absence is never a failure.
OPTIONAL_DATA = "../shared"


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: Counter[str] = field(default_factory=Counter)

    def add_case(self, case: ElementTree.Element) -> None:
        skip = case.find("skipped")
        # ctest reports a program that it could not start as skipped.
        broken = case.get("status") in ("fail", "notrun") or any(
            child.tag in ("failure", "error") for child in case)
        totals = CHECK_TOTALS.search(case.findtext("system-out") or "")
        if totals:
            run, failures, errors = map(int, totals.groups())
            self.passed += run - failures - errors
            self.failed += max(failures + errors, int(broken))
        elif broken:
            self.failed += 1
        elif skip is not None:
            self.skipped[skip.get("message", "")] += 1
        else:
            self.passed += 1

    def add_report(self, path: Path) -> None:
        cases = list(ElementTree.parse(path).iter("testcase")) if path.exists() else []
        if not cases:
            print(f"the suite {path.stem} ran no test")
            self.failed += 1
        for case in cases:
            self.add_case(case)


def main() -> int:
    tally = Tally()
    for name in sys.argv[1:]:
        tally.add_report(Path(name))
    skipped = 0
    for reason, count in sorted(tally.skipped.items()):
        if os.environ.get("CI") == "true" and OPTIONAL_DATA not in reason:
            print(f"skipped {count}, which in CI is a failure: {reason}")
            tally.failed += count
        else:
            print(f"skipped {count}: {reason}")
            skipped += count
    print(f"{tally.passed} passed, {tally.failed} failed"
          + (f", {skipped} skipped" if skipped else ""))
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main())
