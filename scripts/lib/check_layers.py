"""Checks that each source folder includes only what its add_folder line in CMakeLists.txt links."""
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
LIBRARY_HEADERS = {
    "needs::compression": r"(zlib|zstd\w*|lzma|libdeflate)\.h",
    "needs::elfutils": r"(gelf|libelf|dwarf|elfutils/libdw\w*)\.h",
    "needs::binutils": r"(bfd|dis-asm|libiberty/\w+)\.h",
    "needs::debuginfod": r"elfutils/debuginfod\.h",
    "needs::pcre2": r"pcre2\.h",
    "needs::ncursesw": r"(ncursesw/)?(n?curses|term|panel)\.h",
}


def allowed_uses() -> dict[str, set[str]]:
    lines = re.findall(r"^add_folder\((.*)\)$", (PROJECT / "CMakeLists.txt").read_text(), re.MULTILINE)
    return {line.split()[0]: set(line.split()) for line in lines}


def faults(folder: str, uses: dict[str, set[str]]) -> Iterator[str]:
    for path in sorted((PROJECT / folder).rglob("*.[ch]")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            include = re.match(r'\s*#\s*include\s*(["<])(.*?)[">]', line)
            if not include:
                continue
            header = os.path.normpath(include[2])
            top = header.split("/")[0]
            owners = {top} if include[1] == '"' or top in uses else {
                library for library, pattern in LIBRARY_HEADERS.items() if re.fullmatch(pattern, header)}
            if not owners <= uses[folder]:
                yield f"{path.relative_to(PROJECT)}:{number}: {folder}/ may not include {header}"


def main() -> int:
    uses = allowed_uses()
    found = [fault for folder in uses for fault in faults(folder, uses)]
    for fault in found:
        print(fault)
    return 1 if found or not uses else 0


if __name__ == "__main__":
    sys.exit(main())
