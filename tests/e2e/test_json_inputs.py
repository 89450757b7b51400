"""V8's .cpuprofile and speedscope's format as inputs."""
import json
import shutil
import subprocess
import unittest
from collections import Counter
from decimal import Decimal

from support import CommandTest


def node(number, name, children=(), line=0, hits=0):
    frame = {"functionName": name, "url": "file:///my%20app/a.js" * bool(line), "lineNumber": line - 1,
             "columnNumber": 0}
    return {"id": number, "callFrame": frame, "hitCount": hits, "children": list(children)}


CPUPROFILE = {"nodes": [node(1, "(root)", [2, 5]), node(2, "main", [3, 4], 1), node(3, "", line=5, hits=2),
                        node(4, "", line=9, hits=1), node(5, "(garbage collector)", hits=1)],
              "startTime": 1_000_000, "endTime": 1_011_000, "samples": [3, 3, 5, 4],
              "timeDeltas": [1000, 1000, 5000, -3000]}
FRAMES = {"frames": [{"name": "main"}, {"name": "work"}, {"name": "wait"}]}


def speedscope(*profiles, shared=FRAMES):
    return {"$schema": "https://www.speedscope.app/file-format-schema.json", "shared": shared, "profiles": profiles}


def sampled(unit, weights, name="one"):
    return {"type": "sampled", "name": name, "unit": unit, "samples": [[0, 1], [0, 2], [0, 1]], "weights": weights}


def evented(*events):
    return {"type": "evented", "name": "one", "unit": "seconds",
            "events": [{"type": kind, "frame": frame, "at": at} for kind, frame, at in events]}


class JsonTest(CommandTest):
    def file(self, document):
        return self.write("in.json", document if isinstance(document, str) else json.dumps(document)).name

    def json_report(self, *arguments):
        return json.loads(self.succeed("report", "--json", *arguments), parse_float=Decimal)

    def assert_refused(self, document, cause):
        result = self.attempt("report", self.file(document))
        self.assertEqual(result.status, 1)
        self.assertRegex(result.stderr, cause)


class MatchingTest(JsonTest):
    def run_of(self, name, *functions):
        """Each function is (name, path, line, column, samples)."""
        nodes = [{"id": number, "hitCount": hits, "callFrame": {
            "functionName": function, "url": path, "lineNumber": line - 1, "columnNumber": column - 1}}
            for number, (function, path, line, column, hits) in enumerate(functions, 2)]
        return self.write(name, json.dumps({"nodes": [node(1, "(root)", range(2, len(nodes) + 2)), *nodes]})).name

    def sums(self, *arguments):
        return sorted(row["self"] for row in self.json_report(*arguments)["functions"])

    def changes(self, old, new):
        rows = json.loads(self.succeed("diff", "--json", self.run_of("old", *old), self.run_of("new", *new)))
        return sorted((row["self"]["old"], row["self"]["new"]) for row in rows["functions"])

    def test_a_diff_follows_the_functions_that_an_edit_has_moved(self):
        old = [("f", "/a.js", 1, 9, 10), ("f", "/b.js", 1, 9, 20), ("", "/a.js", 5, 3, 30), ("", "/a.js", 7, 8, 40)]
        new = [("f", "/a.js", 2, 11, 11), ("f", "/b.js", 4, 9, 21), ("", "/a.js", 6, 3, 31), ("", "/a.js", 8, 8, 41)]
        self.assertEqual(self.changes(old, new), [(10, 11), (20, 21), (30, 31), (40, 41)])

    def test_what_may_be_another_function_is_not_followed(self):
        for name in "", "<anonymous>":
            self.assertEqual(self.changes([(name, "/a.js", 5, 3, 10)], [(name, "/a.js", 6, 4, 20)]), [(0, 20), (10, 0)])
        self.assertEqual(self.changes([("f", "/a.js", 5, 3, 10)], [("f", "/a.js", 6, 3, 20), ("f", "/a.js", 9, 3, 30)]),
                         [(0, 20), (0, 30), (10, 0)])
        self.assertEqual(self.sums(self.run_of("one", ("f", "/a.js", 5, 3, 10)),
                                   self.run_of("two", ("f", "/a.js", 9, 3, 20))), [10, 20])

    def test_files_of_one_base_name_stay_apart_also_in_another_folder(self):
        def tree(root, extra):
            return [("", f"{root}/{folder}index.js", 2, 1, hits + extra)
                    for folder, hits in (("", 10), ("a/", 20), ("a/lib/", 30), ("b/lib/", 40))]
        for root in ("/old", "/new"):
            self.assertEqual(self.changes(tree("/old", 0), tree(root, 1)), [(10, 11), (20, 21), (30, 31), (40, 41)])
            self.assertEqual(self.sums("old", "new"), [21, 41, 61, 81])

    def test_a_file_that_all_inputs_have_has_not_moved(self):
        self.assertEqual(self.changes([("f", "/a/x.js", 1, 1, 10)],
                                      [("f", "/b/x.js", 1, 1, 20), ("g", "/a/x.js", 5, 1, 30)]),
                         [(0, 20), (0, 30), (10, 0)])

    def test_a_sample_on_a_functions_first_line_keeps_it_in_a_sum(self):
        for name, ticks in ("one", []), ("two", [{"line": 10, "ticks": 3}]):
            self.write(name, json.dumps({"nodes": [{**node(2, "f", line=10), "positionTicks": ticks}],
                                         "samples": [2] * 3, "timeDeltas": [1000] * 3}))
        for runs in ("one", "two"), ("two", "one"):
            lines = Counter(sample["frames"][0]["line"] for sample in self.samples(*runs))
            self.assertEqual(lines, {None: 3, 10: 3})

    def test_files_with_no_function_in_common_are_two(self):
        runs = (self.run_of("one", ("f", "/a/x.js", 2, 1, 10), ("", "/a/x.js", 1, 1, 1)),
                self.run_of("two", ("g", "/b/x.js", 2, 1, 20), ("", "/b/x.js", 1, 1, 2)))
        self.assertEqual(self.sums(*runs), [1, 2, 10, 20])
        self.assertEqual(self.sums(*runs, "--group-by", "file"), [11, 22])


class CpuprofileTest(JsonTest):
    def test_a_sample_lasts_until_the_next(self):
        self.assertEqual([(sample["time"], sample["period"], len(sample["frames"]))
                          for sample in self.samples(self.file(CPUPROFILE))],
                         [(1_001_000_000, 1_000_000, 2), (1_002_000_000, 2_000_000, 2), (1_004_000_000, 3_000_000, 2),
                          (1_007_000_000, 4_000_000, 1)])
        report = self.json_report("in.json")
        self.assertEqual((report["event"], report["unit"], report["samples"]), ("time", "nanoseconds", 4))
        self.assertEqual(sum(row["name"].startswith("(anonymous)") for row in report["functions"]), 2)
        self.assertIn("/my app/a.js", self.succeed("report", "--group-by", "file", "in.json"))

    def test_what_it_lacks_is_said(self):
        self.assertRegex(self.succeed("doctor", self.file(CPUPROFILE)), "has no +threads, CPUs, addresses or DSOs\n")
        self.succeed("archive", "in.json", "-o", "in.cgb")
        self.assertIn("cpuprofile has no CPUs", self.attempt("report", "--cpu", "0", "in.cgb").stderr)
        self.assertEqual(self.samples("in.cgb"), self.samples("in.json"))

    def test_the_old_nested_form(self):
        work = {"functionName": "work", "url": "a.js", "lineNumber": 3, "id": 2, "hitCount": 2, "children": []}
        self.file({"head": {"functionName": "(root)", "id": 1, "children": [work]}, "startTime": 5, "endTime": 5.003,
                   "samples": [2, 2], "timestamps": [5_001_000, 5_002_000]})
        self.assertEqual(self.folded("in.json"), {"work": 2_000_000})

    def test_every_cut_gives_what_is_whole(self):
        text = json.dumps(CPUPROFILE)
        for end in range(text.index('{"id": 4'), len(text), 17):
            self.assertGreater(self.json_report(self.file(text[:end]))["samples"], 1)
            self.assertIn("cut off", self.warnings)

    def test_parents_in_a_circle(self):
        self.file({**CPUPROFILE, "nodes": [node(3, "f", [4]), node(4, "g", [3, 5]), node(5, "h")]})
        self.assertEqual({sample["end"] for sample in self.samples("in.json")}, {"max-stack"})

    def test_each_line_gets_its_number_of_samples(self):
        ticks = [{"line": 12, "ticks": 60}, {"line": 11, "ticks": 30}, {"line": 2, "ticks": 10}]
        self.write("a.js", "\n" * 20)
        nodes = [node(1, "(root)", [2]), {**node(2, "f", line=10, hits=100), "positionTicks": ticks}]
        self.file({"nodes": nodes, "startTime": 1, "samples": [2] * 100, "timeDeltas": [1000] * 100})
        lines = [sample["frames"][0]["line"] for sample in self.samples("in.json")]
        self.assertEqual(Counter(lines), {12: 60, 11: 30, None: 10})
        self.assertEqual(len(set(lines[:30])), 3)
        self.assertEqual(len(self.json_report("in.json")["functions"]), 1)
        self.assertEqual(self.folded(self.file({"nodes": nodes}), "--group-by", "line")["f a.js:12"], 60)

    def test_the_answer_of_the_inspector(self):
        expected = self.samples(self.file(CPUPROFILE))
        self.assertEqual(self.samples(self.file({"id": 7, "result": {"profile": CPUPROFILE}})), expected)

    def test_a_heap_profile(self):
        keep = {**node(3, "keep", line=3), "selfSize": 2400}
        self.file({"head": {**node(1, "(root)", [{**node(2, "main", [keep], 1), "selfSize": 16}]), "selfSize": 0},
                   "samples": [{"size": 2400, "nodeId": 3}]})
        self.assertEqual(self.folded("in.json"), {"main": 16, "main;keep": 2400})
        self.assertEqual(self.json_report("in.json")["unit"], "bytes")

    def test_endless_depth_is_refused(self):
        self.assert_refused({"nodes": [node(number, "f", [number + 1], hits=1) for number in range(1, 9000)]},
                            "deeper than the limit of 8192")

    @unittest.skipUnless(shutil.which("node"), "needs node")
    def test_what_node_writes(self):
        self.write("a.js", "function spin() { for (const end = Date.now() + 50; Date.now() < end;); }\nspin();\n")
        if subprocess.run(["node", "--cpu-prof", "--cpu-prof-name=in.json", "a.js"], cwd=self.scratch).returncode:
            self.skipTest("this node has no profiler")
        written = json.loads((self.scratch / "in.json").read_text())
        self.assertEqual(self.json_report("in.json")["samples"], len(written["samples"]))


class SpeedscopeTest(JsonTest):
    def test_each_unit_is_an_event_and_each_profile_a_thread(self):
        self.file(speedscope(sampled("seconds", [0.01, 0.02, 1e-3]), sampled("microseconds", [1, 2, 3], "two"),
                             sampled("bytes", [12_000_000, 5, 400_000]), sampled("none", [0.5, 1, 0.25])))
        self.assertEqual(self.folded("in.json"), {"one;main;work": 11_000_000, "one;main;wait": 20_000_000,
                                                  "two;main;work": 4000, "two;main;wait": 2000})
        self.assertEqual([self.json_report("in.json", "--event", "bytes")[key] for key in ("unit", "total", "samples")],
                         ["bytes", 12_400_005, None])
        self.assertEqual(self.json_report("in.json", "--event", "count")["total"], Decimal("1.75"))

    def test_bytes_stay_bytes(self):
        self.succeed("archive", self.file(speedscope(sampled("bytes", [10 ** 6] * 3))), "-o", "old.cgb")
        self.file(speedscope(sampled("bytes", [13_400_000, 10 ** 6, 10 ** 6])))
        self.assertRegex(self.succeed("diff", "old.cgb", "in.json"), r"(?s)3.00 MB -> 15.4 MB.*\+12400000 .*work")
        self.assertIn('"unit":"bytes"', self.succeed("export", "--format", "speedscope", "old.cgb"))

    def test_a_report_has_the_bytes_of_each_row(self):
        self.file(speedscope(sampled("bytes", [12_000_000, 5, 400_000])))
        self.assertRegex(self.succeed("report", "in.json"), r"12.4 MB .* work\n")

    def test_functions_of_one_name_stay_apart_in_a_sum_and_a_diff(self):
        profile = {"type": "sampled", "unit": "none", "samples": [[0], [1]], "weights": [100, 900]}
        frames = [{"name": "<module>", "file": f"/{name}.py"} for name in "ab"]
        self.file(speedscope(profile, shared={"frames": frames}))
        self.assertEqual([row["self"] for row in self.json_report("in.json", "in.json")["functions"]], [1800, 200])
        self.succeed("diff", "--fail-above", "5", "in.json", "in.json")

    def test_the_threads_of_py_spy(self):
        self.file(speedscope(sampled("seconds", [1, 1, 1], 'Thread 71 "my pool"'),
                             sampled("seconds", [1, 1, 1], 'Process 80 Thread 81 ""')))
        self.assertEqual({(sample["comm"], sample["pid"], sample["tid"]) for sample in self.samples("in.json")},
                         {("my pool", 1, 71), ("python", 80, 81)})

    def test_equal_weights_are_single_samples(self):
        self.assertEqual(self.json_report(self.file(speedscope(sampled("seconds", [0.01] * 3))))["samples"], 3)

    def test_events_become_stretches_of_time(self):
        self.file(speedscope(evented(("O", 0, 0), ("O", 1, 2), ("C", 1, 6), ("C", 0, 7), ("O", 2, 9), ("C", 2, 10))))
        self.assertEqual(self.folded("in.json"),
                         {"one;main": 3 * 10 ** 9, "one;main;work": 4 * 10 ** 9, "one;wait": 10 ** 9})
        self.assertAlmostEqual(self.folded("in.json", "--time", "3-4")["one;main;work"], 10 ** 9, delta=2 * 10 ** 7)

    def test_open_frames_last_until_the_end(self):
        self.file(speedscope({**evented(("O", 0, 0), ("O", 1, "2.5")), "endValue": 3}))
        self.assertEqual(self.folded("in.json"), {"one;main": 25 * 10 ** 8, "one;main;work": 5 * 10 ** 8})

    def test_a_value_may_lie_across_two_reads(self):
        text = json.dumps(speedscope(sampled("seconds", [1.25e-7, 123456, 0.5], "\U0001f600")))
        expected = self.folded(self.file(text))
        for at in (*range(text.index("1.25"), text.index("0.5")), *range(text.index("\\ud8"), text.index('"unit"'))):
            self.assertEqual(self.folded(self.file(" " * (65536 - at) + text)), expected, text[at:])

    def test_the_order_of_members_and_the_layout_do_not_matter(self):
        document = speedscope(sampled("milliseconds", [1, 2, 3]))
        expected = self.folded(self.file(document))
        text = "\ufeff" + json.dumps(document, sort_keys=True, indent=3000).replace("\n", "\r\n")
        self.assertEqual(self.folded(self.file(text)), expected)
        self.assertEqual(self.warnings, "")

    def test_whole_numbers_may_have_a_point(self):
        for document in speedscope(sampled("none", [1, 2, 3])), CPUPROFILE:
            expected = self.folded(self.file(document))
            self.assertEqual(self.folded(self.file(json.loads(json.dumps(document), parse_int=float))), expected)

    def test_a_cut_gives_what_is_whole(self):
        text = json.dumps(speedscope(sampled("none", [11, 22, 33])))
        self.file(text[:text.index("33") + 1])
        self.assertEqual(self.folded("in.json"), {"one;main;work": 11, "one;main;wait": 22})
        self.assertIn("cut off", self.warnings)
        self.assert_refused(text[:text.index('"main"')], "cut off before the names")

    def test_mistakes_are_named(self):
        for document, cause in (
                (speedscope(sampled("none", [1, -2, 3])), "expected a weight .* offset"),
                (speedscope(sampled("none", [1, 2])), "as many weights as samples"),
                (speedscope(sampled("furlongs", [1, 2, 3])), "expected the unit"),
                (speedscope(sampled("seconds", [1, 2, 10 ** 10])), "add up to more"),
                (speedscope(sampled("none", [1, 2, 3]), shared={"frames": [{"name": "a"}]}), "uses frame 1"),
                (speedscope(evented(("O", 0, 0), ("C", 1, 1))), "opened last"),
                (speedscope(evented(("O", 0, 5), ("C", 0, 1))), "order of their times"),
                (speedscope(), "no samples"),
                ('{"$schema": "speedscope", "a": [1, @]}', "bad JSON near offset"),
                ('{"$schema": "speedscope", "a": ' + "[" * 10 ** 6, "limit of 2048 levels"),
                ({"name": "package"}, "cgbrowse reads perf.data, .*speedscope, .* and folded text\n$")):
            self.assert_refused(document, cause)

    def test_my_code_goes_by_package_in_any_format_with_java_names(self):
        calls = "java.lang.Thread.run", "com.shop.Cart.add", "java.util.HashMap.put"
        profile = {**sampled("none", [5]), "samples": [[0, 1, 2]]}
        for name in (self.write("in.txt", ";".join(calls) + " 5\n"),
                     self.file(speedscope(profile, shared={"frames": [{"name": call} for call in calls]}))):
            self.assertEqual(self.self_costs("--my-code", name), {"com.shop.Cart.add": 100})
