"""Counts the TAP cases in Meson's testlog.json, where Meson itself counts programs.

Lists the failures, ends on "N passed, N failed, N skipped", and fails if any case did or none ran.
"""

import json
import re
import sys
from pathlib import Path

CASE = re.compile(r"^(?:not )?ok\b.*", re.MULTILINE)
SKIP = re.compile(r"#\s*skip", re.IGNORECASE)


def main(log: Path) -> bool:
    passed = failed = skipped = 0
    for line in log.read_text(encoding="utf-8").splitlines():
        program = json.loads(line)
        output = program.get("stdout") or ""
        cases = CASE.findall(output)
        failures = [case for case in cases if case.startswith("not ")]
        successes = [case for case in cases if case.startswith("ok")]
        n_skips = sum(1 for case in successes if SKIP.search(case))

        # A crash, a time-out or a sanitizer's report leaves no "not ok" behind.
        if not failures and program["result"] not in ("OK", "SKIP"):
            failures = [program["result"]]
        if failures:
            remarks = [text for text in output.splitlines() if not text.startswith("ok")]
            errors = (program.get("stderr") or "").splitlines()
            print(*remarks[-30:], *errors[-60:], sep="\n")
        for failure in failures:
            print(f"FAILED {program['name']}: {failure}")

        passed += len(successes) - n_skips
        failed += len(failures)
        skipped += n_skips if cases else program["result"] == "SKIP"

    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return failed == 0 and passed + skipped > 0


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
