"""Runs clang-tidy once on each of the project's C files, as the first given build compiles it.

Usage: tidy.py BUILD...
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main(builds: list[str]) -> bool:
    # A build lists some files several times, once for each instruction set or target.
    commands: dict[Path, dict[str, str]] = {}
    for build in builds:
        for command in json.loads(Path(build, "compile_commands.json").read_text()):
            source = Path(command["directory"], command["file"]).resolve()
            if source.suffix == ".c" and source.exists():
                commands.setdefault(source, command)

    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def is_clean(source: Path) -> bool:
            tidy = ["clang-tidy", "--quiet", "-p", database, str(source)]
            result = subprocess.run(tidy, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout or result.stderr, end="", flush=True)
            return result.returncode == 0

        clean = list(pool.map(is_clean, commands))
    print(f"clang-tidy has findings in {clean.count(False)} of {len(clean)} files")
    return all(clean)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
