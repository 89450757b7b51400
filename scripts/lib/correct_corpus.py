"""Makes a view of the unpacked corpus in which interrupted kernel functions have their right names.

The corpus takes every kernel caller for a return address. So where an interrupt came on a function's first byte, it
names the function before. Only those rows change; all other files are links to the original, which is left alone.
"""
import argparse
from pathlib import Path

INTERRUPT_ENTRIES = {"ext_int_handler", "el1h_64_irq"}
ADDRESS, HOW, NAME, OFFSET = 1, 3, 4, 7


def functions_of(case: Path) -> dict[int, list[str]]:
    kallsyms = case / "kallsyms" if (case / "kallsyms").exists() else case.parent / "kallsyms"
    names: dict[int, list[str]] = {}
    for address, kind, name, *_ in map(str.split, kallsyms.read_text(encoding="utf-8").splitlines()):
        if kind in "tTwW":
            names.setdefault(int(address, 16), []).append(name)
    return names


def corrected(truth: Path) -> str:
    rows = [line.split("\t") for line in truth.read_text(encoding="utf-8").splitlines()]
    interrupted = [(number, row) for number, (callee, row) in enumerate(zip(rows, rows[1:]), 2)
                   if callee[0] == row[0] == "kernel" and callee[NAME] in INTERRUPT_ENTRIES and row[HOW] == "ret"]
    functions = functions_of(truth.parent) if interrupted else {}
    for number, row in interrupted:
        if names := functions.get(int(row[ADDRESS], 16)):
            print(f"corrected {'/'.join(truth.parts[-3:])}:{number}: {row[ADDRESS]} is {names[0]}+0, "
                  f"not {row[NAME]}+0x{row[OFFSET]}")
            row[HOW], row[NAME], row[OFFSET:] = "at", names[0], ["0", *names]
    return "".join("\t".join(row) + "\n" for row in rows)


def mirror(original: Path, view: Path, truths: dict[Path, str]) -> None:
    if original in truths:
        view.write_text(truths[original], encoding="utf-8")
    elif any(original in truth.parents for truth in truths):
        view.mkdir(parents=True)
        for entry in original.iterdir():
            mirror(entry, view / entry.name, truths)
    else:
        view.symlink_to(original)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as `conform --path` prints it")
    parser.add_argument("cache", type=Path, help="an empty folder, to give conform as XDG_CACHE_HOME")
    options = parser.parse_args()
    corpus = options.corpus.resolve()
    truths = {truth: corrected(truth) for truth in sorted(corpus.glob("*/*/truth.txt"))}
    mirror(corpus, options.cache.joinpath(*options.corpus.parts[-2:]), truths)


if __name__ == "__main__":
    main()
