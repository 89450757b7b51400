"""Checks the layers that docs/internals/architecture.md describes.

A folder includes only what its add_folder line in CMakeLists.txt links, sees nothing that is hidden from it through
any chain of headers, and no modules form a cycle. A header whose opening comment says "Private to FOLDER/." is hidden
from all other folders. No two types have one name.
"""
import functools
import graphlib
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
    "needs::json": r"json-c/\w+\.h",
    "needs::pcre2": r"pcre2\.h",
    "needs::traceevent": r"traceevent/[\w-]+\.h",
    "needs::ncursesw": r"(ncursesw/)?(n?curses|term|panel)\.h",
}
TYPE_DEFINITION = re.compile(r"^(?:\}|typedef (?!struct \w+ \w+;).*) ([A-Z]\w*);", re.MULTILINE)
LOW_LAYERS = ("perfdata/", "readers/", "symbols/", "unwind/")
HIDDEN = {
    "ui": LOW_LAYERS,
    "model/profile": (*LOW_LAYERS, "model/load/", "model/query/", "model/code/", "model/health/"),
    "model/query": (*LOW_LAYERS, "model/load/", "model/health/"),
    "model/health": (*LOW_LAYERS, "model/load/"),
    "readers": ("perfdata/", "model/load/", "model/query/", "model/health/"),
    "model/load": ("model/query/", "model/health/"),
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


def files_in(folder: str) -> list[str]:
    return [str(path.relative_to(PROJECT)) for path in sorted((PROJECT / folder).rglob("*.[ch]"))]


@functools.lru_cache(maxsize=None)
def includes(file: str) -> list[str]:
    headers = re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', (PROJECT / file).read_text(), re.MULTILINE)
    return [os.path.normpath(header) for header in headers if (PROJECT / header).is_file()]


def leaks(file: str, hidden: tuple[str, ...]) -> Iterator[str]:
    seen, chains = {file}, [[file]]
    for chain in chains:
        if chain[-1].startswith(hidden):
            yield f"{file} may not see {' -> '.join(chain[1:])}"
            return
        fresh = [header for header in includes(chain[-1]) if header not in seen]
        seen.update(fresh)
        chains.extend([*chain, header] for header in fresh)


@functools.lru_cache(maxsize=None)
def owner(header: str) -> str:
    """The folder that the header is private to, or nothing."""
    opening = (PROJECT / header).read_text().split("*/")[0]
    mark = re.search(r"Private[\s*]+to[\s*]+([\w/]+/)\.", opening)
    return mark[1] if mark else ""


def misplaced_marks(header: str) -> Iterator[str]:
    if not header.startswith(owner(header)):
        yield f"{header} is not in {owner(header)}, which it says that it is private to"
    if re.search(r"(?i)(for|to) this folder", (PROJECT / header).read_text()):
        yield f"{header}: what is only for one folder belongs in a header that is marked private"


def cycles(files: list[str]) -> Iterator[str]:
    """A module is a source with its header."""
    modules: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for file in files:
        modules.add(file[:-2], *(header[:-2] for header in includes(file) if header[:-2] != file[:-2]))
    try:
        modules.prepare()
    except graphlib.CycleError as cycle:
        yield f"these modules form a cycle: {' <- '.join(cycle.args[1])}"


def namesakes(files: list[str]) -> Iterator[str]:
    first_with: dict[str, str] = {}
    for file in files:
        for name in TYPE_DEFINITION.findall((PROJECT / file).read_text()):
            if first_with.setdefault(name, file) != file:
                yield f"{first_with[name]} and {file} both have a type {name}"


def main() -> int:
    uses = allowed_uses()
    found = [fault for folder in uses for fault in faults(folder, uses)]
    found += [leak for folder, hidden in HIDDEN.items() for file in files_in(folder) for leak in leaks(file, hidden)]
    files = [file for folder in uses for file in files_in(folder)]
    headers = [file for file in files if file.endswith(".h")]
    found += [fault for header in headers for fault in misplaced_marks(header)]
    for file in files:
        found += leaks(file, tuple(header for header in headers if not file.startswith(owner(header))))
    found += cycles(files)
    found += namesakes(files)
    for fault in found:
        print(fault)
    return 1 if found or not uses else 0


if __name__ == "__main__":
    sys.exit(main())
