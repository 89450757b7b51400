"""`diff` matches functions across runs, and tells changes from noise."""
import collections
import re

from generated import PROGRAM, Image, add_stack, running_program
from perf_writer import BASIC_FIELDS, Event, Recording
from support import ARCHITECTURES, CommandTest, binary, symfs, tool

Change = collections.namedtuple("Change", "name old new is_noise shares")
ROW = re.compile(r"^ +(\S+)% +(\S+)% +(\S+)% +(\d+) +(\d+) +\S+ +(noise|-) .*?\[[.k]\] (.*)$", re.MULTILINE)


def run_of(event=None, **counts):
    """So many samples in each function, all called by main."""
    recording = running_program(event or Event())
    for function, count in counts.items():
        for _ in range(count):
            add_stack(recording, function, "main")
    return recording


class DiffTest(CommandTest):
    def inputs(self, old, new, root=None):
        return [self.write("old", old.as_file()), self.write("new", new.as_file()), "--symfs", root or symfs()]

    def changes(self, *arguments):
        text = self.succeed("diff", "--percent-limit", "0", *arguments)
        return [Change(name, int(old), int(new), mark == "noise", tuple(map(float, shares)))
                for *shares, old, new, mark, name in ROW.findall(text)]

    def sums(self, *arguments):
        return sorted((change.name, change.old, change.new) for change in self.changes(*arguments))

    def archive(self, name, *arguments):
        self.succeed("archive", "-o", name, *arguments)
        return name

    def run_in(self, build, path, functions, *edits, base=0x7000_0000_0000):
        """A sample in each of the functions, of a fixture that objcopy edited and that lies at `path` under root/."""
        image = Image(build, base, path=path)
        copy = self.install(f"root{path}", binary(build))
        if edits:
            tool("objcopy", *edits, copy)
        recording = Recording()
        image.map_into(recording)
        for function in functions:
            add_stack(recording, image.at(function))
        return recording

    def test_sums_and_shares(self):
        changes = self.changes(*self.inputs(run_of(spin=3, ping=1), run_of(spin=1, pong=4)))
        self.assertEqual([(change.name, change.old, change.new, change.shares) for change in changes],
                         [("pong", 0, 4000, (0, 80, 100)), ("spin", 3000, 1000, (75, 20, -50)),
                          ("ping", 1000, 0, (25, 0, -25))])

    def test_a_few_samples_more_are_noise(self):
        changes = self.changes(*self.inputs(run_of(spin=20, ping=13, play=4), run_of(spin=60, ping=24, pong=3)))
        self.assertEqual({change.name for change in changes if not change.is_noise}, {"spin"})

    def test_the_result_comes_first(self):
        clock = Event(period=10_000_000)
        for new, result in ((55, "1.58 s -> 0.55 s (-65%)"), (160, "1.58 s -> 1.60 s (+1.3%, noise)"),
                            (158, "1.58 s -> 1.58 s (no change)"), (3, "1.58 s -> 30.0 ms (-98%)")):
            text = self.succeed("diff", *self.inputs(run_of(clock, spin=158), run_of(clock, spin=new)))
            self.assertEqual(text.splitlines()[0], f"# {result}")

    def test_a_cost_that_fell_does_not_read_as_growth_though_its_share_rose(self):
        text = self.succeed("diff", *self.inputs(run_of(spin=4, ping=20), run_of(spin=3, ping=1)))
        self.assertRegex(text, r"16.67% +75.00% +-4.17% .* -1000 .* spin")
        self.assertIn("The whole shrank, so a row's share can rise while its cost falls", text)

    def test_sorting_by_magnitude_puts_gains_among_regressions(self):
        inputs = self.inputs(run_of(spin=9, ping=25, pong=1), run_of(spin=7, ping=26, pong=4))
        self.assertEqual([change.name for change in self.changes(*inputs, "--sort", "magnitude")],
                         ["pong", "spin", "ping"])

    def test_sorting_by_change_puts_regressions_first(self):
        inputs = self.inputs(run_of(spin=9, ping=5, pong=1), run_of(spin=2, ping=6, pong=4))
        self.assertEqual([change.name for change in self.changes(*inputs, "--sort", "change")],
                         ["pong", "ping", "spin"])
        tree = self.succeed("diff", *inputs, "--tree", "--order", "caller", "--sort", "change")
        self.assertEqual(re.findall(r"(\S+ us) noise [-+ ] +(\w+) +\S+$", tree, re.MULTILINE)[-4:],
                         [("-3.00 us", "main"), ("+3.00 us", "pong"), ("+1.00 us", "ping"), ("-7.00 us", "spin")])

    def test_the_header_keeps_the_counts_of_each_run_apart(self):
        text = self.succeed("diff", *self.inputs(run_of(spin=40), run_of(spin=3)))
        for line in ("Samples: 3  of event 'cpu-clock'", "Event count (approx.): 3000",
                     "Baseline: 40 samples, event count 40000, change -37000"):
            self.assertIn(f"\n# {line}\n", text)

    def test_injected_files_match_though_their_names_hold_the_pid(self):
        function = "script:hot loop"
        original, = binary("jit").glob("jitted-*-1.so")
        runs = [self.run_in(f"jit/{original.name}", f"/tmp/jitted-{name}.so", [function] * count,
                            "--remove-section", ".note.gnu.build-id")
                for name, count in (("100-1", 2), ("2345-17", 3))]
        self.assertEqual(self.sums(*self.inputs(*runs, "root")), [(function, 2000, 3000)])

    def test_filters_apply_to_both_runs(self):
        inputs = self.inputs(run_of(spin=1, library_spin=2), run_of(spin=3, library_spin=4))
        for options in (["--dso", "libscenes.so"], ["--drop", "^spin$"], ["--focus", "library_"]):
            self.assertEqual(self.sums(*inputs, *options), [("library_spin", 2000, 4000)])
        self.assertEqual(self.sums(*inputs, "--children", "--dso", "scenes"), [("main", 1000, 3000),
                                                                               ("spin", 1000, 3000)])

    def test_every_architecture_matches_every_scene(self):
        archives = [self.archive(arch, *self.fixture(arch=arch)) for arch in ARCHITECTURES]
        for old, new in zip(archives, archives[1:]):
            with self.subTest(old=old, new=new):
                shared = [change.name for change in self.changes(old, new, "--children", "-g", "none")
                          if change.old and change.new]
                self.assertLessEqual({"main", "spin", "blend_inner (inlined)", "library_spin", "split_function",
                                      "spin_without_cfi", "library_nothing@plt"},
                                     {re.sub(r"\w+\.plt_call\.(\w+)", r"\1@plt", name) for name in shared})
                self.assertEqual(shared.count("twin"), 2)

    def test_an_archive_equals_its_recording(self):
        changes = self.changes(self.archive("run", *self.fixture()), *self.fixture(), "--children")
        self.assertTrue(changes)
        self.assertEqual([change for change in changes if change.old != change.new], [])

    def test_rebuilds_keep_statics_apart(self):
        for build in ("clang", "lto", "no-pie"):
            with self.subTest(build):
                changes = self.changes(self.recorded(), *self.fixture(f"{build}.data"))
                self.assertEqual([bool(change.old and change.new) for change in changes if change.name == "twin"],
                                 [True, True])

    def test_statics_of_different_files_do_not_match(self):
        left, right = (PROGRAM.base + symbol.address for symbol in PROGRAM.elf.functions
                       if symbol.name == "twin")
        old, new = running_program(), running_program()
        add_stack(old, left)
        add_stack(new, right)
        self.assertEqual(self.sums(*self.inputs(old, new)), [("twin", 0, 1000), ("twin", 1000, 0)])

    def test_versions_in_dso_names_are_ignored(self):
        for old_name, new_name, matches in (("libz.so.1.2", "libz.so.2", True), ("libc-2.31.so", "libc.so.6", True),
                                            ("python3.9", "python3.11", True), ("ld64.so.1", "ld-linux.so.2", True),
                                            ("bzip2", "bzip3", False), ("liba.so", "libb.so", False)):
            with self.subTest(old_name):
                old = self.run_in("pie/scenes", f"/old/{old_name}", ["spin"])
                new = self.run_in("clang/scenes", f"/new/{new_name}", ["spin"], base=0x7100_0000_0000)
                self.assertEqual(len(self.changes(*self.inputs(old, new, "root"))), 1 if matches else 2)

    def test_a_dso_filter_takes_the_other_runs_version_too(self):
        inputs = self.inputs(self.run_in("pie/scenes", "/old/libz.so.1", ["spin"]),
                             self.run_in("clang/scenes", "/new/libz.so.2", ["spin"]), "root")
        for options in (["--dso", "libz.so.1"], ["--dso", "^/new/"], ["--dsos", "libz.so.2"]):
            self.assertEqual(self.sums(*inputs, *options), [("spin", 1000, 1000)])
        self.assertEqual(self.sums(*inputs, "--dso", "!libz.so.1"), [])

    def test_clones_match_though_their_numbers_differ(self):
        old = self.run_in("pie/scenes", "/old/app", ["spin"], "--redefine-sym=spin=spin.llvm.123")
        new = self.run_in("clang/scenes", "/new/app", ["spin"], "--redefine-sym=spin=spin.llvm.987")
        self.assertEqual(self.sums(*self.inputs(old, new, "root"), "--no-inline"), [("spin.llvm.987", 1000, 1000)])

    def test_a_static_matches_where_one_run_does_not_know_its_file(self):
        old = self.run_in("pie/scenes", "/old/app", ["twin"], "--strip-debug")
        new = self.run_in("clang/scenes", "/new/app", ["twin"])
        self.assertEqual(self.sums(*self.inputs(old, new, "root")), [("twin", 1000, 1000)])
        self.assertRegex(self.warnings, "app has no debug info in the old run; --no-inline")

    def test_the_order_of_a_sides_runs_changes_nothing(self):
        recorded = self.write("recorded", self.run_in("pie/scenes", "/new/app", ["twin"]).as_file())
        text = self.write("text", self.succeed("script", recorded, "--symfs", "root"))
        self.assertEqual(self.sums(text, recorded, "--vs", recorded, text, "--symfs", "root"), [("twin", 1000, 1000)])

    def test_unnamed_code_of_different_builds_compares_per_dso(self):
        old = self.run_in("pie/scenes", "/old/app", ["spin", "ping"], "--strip-all")
        new = self.run_in("clang/scenes", "/new/app", ["spin"], "--strip-all")
        self.assertEqual(self.sums(*self.inputs(old, new, "root")), [("app (unnamed code)", 2000, 1000)])

    def test_unnamed_code_of_one_build_compares_per_function(self):
        old = self.run_in("pie/scenes", "/old/app", ["spin", "ping"], "--strip-all")
        new = self.run_in("pie/scenes", "/new/app", ["spin"], "--strip-all", base=0x7100_0000_0000)
        self.assertEqual(sorted(row[1:] for row in self.sums(*self.inputs(old, new, "root"))),
                         [(1000, 0), (1000, 1000)])

    def test_a_stripped_copy_of_the_same_build_borrows_its_names(self):
        stripped = self.run_in("pie/scenes", "/old/app", ["spin"], "--strip-all")
        whole = self.run_in("pie/scenes", "/new/app", ["spin"])
        for runs in ((stripped, whole), (whole, stripped)):
            for option in ("--inline", "--no-inline"):
                self.assertEqual(self.sums(*self.inputs(*runs, "root"), option), [("spin", 1000, 1000)])

    def test_a_stripped_other_build_is_warned_of(self):
        old = self.run_in("pie/scenes", "/old/app", ["spin"])
        new = self.run_in("clang/scenes", "/new/app", ["spin"], "--strip-all")
        self.changes(*self.inputs(old, new, "root"))
        self.assertIn("app lacks names in the new run", self.warnings)

    def test_lines_match_when_the_tree_was_built_elsewhere(self):
        old, new = (self.run_in("pie/scenes", f"/{run}/app", ["spin"]) for run in ("old", "new"))
        moved = self.scratch / "root/new/app"
        moved.write_bytes(moved.read_bytes().replace(b"/src/fixture", b"/tmp/another"))
        self.assertEqual(len(self.changes(*self.inputs(old, new, "root"), "--group-by", "line")), 1)

    def test_different_call_graphs_are_warned_of(self):
        self.changes(*self.inputs(run_of(Event(fields=BASIC_FIELDS), spin=1), run_of(spin=1)))
        self.assertIn("different kinds of call graph", self.warnings)

    def test_different_events_are_refused(self):
        for old, new in (("cycles", "instructions"), ("cycles:u", "cycles"), ("cpu/event=0x3c/", "cpu/event=0xc0/"),
                         ("cycles/freq=9/u", "cycles/freq=9/k"), ("sched:sched_switch", "sched:sched_wakeup")):
            with self.subTest(old):
                result = self.attempt("diff", *self.inputs(run_of(Event(old), spin=1), run_of(Event(new), spin=1)))
                self.assertEqual((result.status, result.stdout), (1, ""))
                self.assertRegex(result.stderr, f"different events: .* has {old} and .* has {new}\n")

    def test_how_an_event_was_sampled_does_not_matter(self):
        for old, new in (("cycles:ppp", "cpu-cycles"), ("cycles/period=9/u", "cycles:uP"),
                         ("cpu/event=0x3c,freq=9/", "cpu/event=0x3c/")):
            with self.subTest(old):
                self.assertTrue(self.changes(*self.inputs(run_of(Event(old), spin=1), run_of(Event(new), spin=1))))

    def test_an_event_that_both_have_is_offered(self):
        new = running_program(Event("faults"), Event("cycles"))
        for event in new.events:
            add_stack(new, "spin", event=event)
        inputs = self.inputs(run_of(Event("cycles"), spin=2), new)
        self.assertIn("both have --event cycles", self.attempt("diff", *inputs).stderr)
        self.assertEqual(self.sums(*inputs, "--event", "cycles"), [("spin", 2000, 1000)])
