"""Several runs a side, the gate, a diff as JSON and SVG, and a time range against the rest."""
import json
import re
import shlex
import subprocess
from xml.etree import ElementTree

from generated import PROGRAM, Image, add_stack, running_program
from perf_writer import Event, Recording
from support import COMMAND, PROJECT, CommandTest, binary, symfs

MILLISECOND = 1_000_000
STEADY = (1, 1.01, 0.99)
SMALL = ("spin", "pong", "play", "descend", "count_down", "library_spin")
SVG = "{http://www.w3.org/2000/svg}"


def run_of(stacks, speed=1):
    """`stacks` maps the callees of main, as "ping pong", to their samples."""
    recording = running_program(Event(period=MILLISECOND))
    for stack, count in stacks.items():
        for _ in range(round(count * speed)):
            add_stack(recording, *reversed(stack.split()), "main")
    return recording


class RunsTest(CommandTest):
    def sides(self, old, new, old_speeds=STEADY, new_speeds=STEADY):
        def side(name, stacks, speeds):
            return [self.write(f"{name}{number}", run_of(stacks, speed).as_file()).name
                    for number, speed in enumerate(speeds)]
        return [*side("old", old, old_speeds), "--vs", *side("new", new, new_speeds), "--symfs", symfs()]

    def json(self, *arguments, command="diff"):
        result = self.attempt(command, "--json", *arguments)
        self.assertIn(result.status, (0, 3), result.stderr)
        document = json.loads(result.stdout)
        self.assertEqual(result.status == 3, document.get("gate", {}).get("failed", False))
        return document

    def selves(self, *arguments, **options):
        return {row["name"]: row["self"] for row in self.json(*arguments, **options)["functions"]}

    def causes(self, *arguments, limit=5):
        return [row["name"] for row in self.json(*arguments, "--fail-above", limit)["gate"]["functions"]]


class MeansTest(RunsTest):
    def test_sides_of_unequal_runs_compare_by_their_means(self):
        inputs = self.sides({"spin": 100, "ping": 30}, {"spin": 20, "ping": 50}, (0.9, 1.1), (1,) * 13)
        document = self.json(*inputs)
        self.assertEqual(document["whole"], {"old": 130 * MILLISECOND, "new": 70 * MILLISECOND,
                                             "change": -60 * MILLISECOND, "percent": -46.154, "noise": False})
        self.assertEqual(document["old"], {"runs": ["old0", "old1"], "samples": 260, "scale": 0.5})
        self.assertEqual([row["name"] for row in document["functions"]], ["spin", "ping", "main"])
        text = self.succeed("diff", *inputs)
        self.assertTrue(text.startswith("# 130 ms -> 70.0 ms (-46%); each side is the mean of its runs\n"), text)
        self.assertRegex(text, r" 100000000 +20000000 +-80000000 +- .* spin\n")
        self.assertRegex(self.succeed("diff", "--tree", *inputs), r" 30.0 ms 50.0 ms \+20.0 ms +. ping")

    def test_the_same_means_are_a_change_or_noise_by_their_spread(self):
        for speeds, is_noise in (STEADY, False), ((0.7, 1, 1.3), True):
            inputs = self.sides({"spin": 600}, {"spin": 750}, speeds, speeds)
            self.assertEqual(self.selves(*inputs)["spin"]["noise"], is_noise)
            self.assertEqual(self.attempt("diff", *inputs, "--fail-above", 5).status, 0 if is_noise else 3)

    def test_a_function_is_found_though_the_machine_hides_the_whole(self):
        busy = (0.8, 1, 1.25)
        inputs = self.sides({"spin": 150, "ping": 450}, {"spin": 240, "ping": 450}, busy, busy)
        document = self.json(*inputs, "--fail-above", 5)
        self.assertTrue(document["whole"]["noise"])
        self.assertIn("(+15%, noise), but 1 real change below", self.succeed("diff", *inputs))
        self.assertEqual([row["name"] for row in document["functions"] if not row["total"]["noise"]], ["spin"])

    def test_a_gain_does_not_make_the_others_regressions(self):
        inputs = self.sides({"spin": 400, "ping": 400}, {"spin": 100, "ping": 400}, (0.9, 1, 1.1), (1, 1.1, 1.2))
        self.assertEqual({name for name, cost in self.selves(*inputs).items() if not cost["noise"]}, {"spin"})

    def test_the_count_of_a_folded_line_is_that_many_samples(self):
        names = [self.write(f"{number}.folded", f"main;parse {count}\nmain;print 5000\n")
                 for number, count in enumerate((1000, 1020, 990, 1500, 1480, 1530))]
        self.assertEqual(self.causes(*names[:3], "--vs", *names[3:]), ["parse"])
        self.assertEqual(self.causes(names[0], names[3]), ["parse"])

    def test_a_new_function_has_no_percentage(self):
        self.assertIsNone(self.selves(*self.sides({"spin": 1}, {"ping": 1}))["ping"]["percent"])

    def test_the_flame_graph_shows_both_sides_and_their_changes(self):
        inputs = self.sides({"spin": 100, "ping": 100}, {"pong": 200, "ping": 100}, (1,), STEADY)
        picture = ElementTree.fromstring(self.succeed("export", "--format", "svg", *inputs))
        self.assertRegex(picture.find(f"{SVG}text").text, r"^200 ms -> 300 ms \(\+50%\) cpu-clock, old0 -> new0 \+2")
        boxes = {box.get("data-name"): box for box in picture.iter(f"{SVG}g")}
        self.assertEqual({name: float(box.get("data-w")) for name, box in boxes.items()},
                         {"+all 200 ms -> 300 ms (+50%)": 1200, "+main": 1200, "-spin": 240, "ping": 480, "+pong": 480})
        self.assertEqual([boxes[name].find(f"{SVG}rect").get("fill") for name in ("+pong", "-spin", "ping")],
                         ["#ff6464", "#64a5ff", "#dcdcdc"])
        self.assertEqual(boxes["-spin"].find(f"{SVG}title").text, "spin (100 ms -> 0 [-100%])")

    def test_wrong_usage_is_named(self):
        for words, message in (("export a --vs b", "only --format svg"), ("diff a b --fail-above x", "percentage"),
                               ("export --format svg a --vs b --weight samples", "compares periods"),
                               ("diff a b --fail-above -1", "percentage"), ("report --fail-above 1", "not apply"),
                               ("report --vs-rest", "needs --time"), ("report --sort magnitude", "use diff"),
                               ("diff a b --vs-rest --time 1-2", "within one recording"),
                               ("script --vs-rest --time 1-2", "not apply"), ("diff a b --json --tree", "--tree")):
            result = self.attempt(*words.split())
            self.assertEqual(result.status, 2, words)
            self.assertIn(message, result.stderr)


class GateTest(RunsTest):
    def test_it_names_the_function_and_its_paths_before_the_callers(self):
        inputs = self.sides({"play ping": 50, "descend ping": 20, "spin": 330},
                            {"play ping": 110, "descend ping": 45, "spin": 330}, STEADY * 2, STEADY * 2)
        result = self.attempt("diff", *inputs, "--fail-above", "5")
        self.assertEqual(result.status, 3)
        self.assertIn("""# --fail-above 5 FAILED: these grew beyond noise by more than 20.0 ms
#   ping (scenes): 70.0 ms -> 155 ms (+121%), +21.2% of the old whole
#       +60.0 ms  ping < play < main
#       +25.0 ms  ping < descend < main
#   the whole: 400 ms -> 485 ms (+21%)
#   and with them: main, play, descend
""", result.stdout)
        self.assertIn("over --fail-above 5: ping went", result.stderr)
        self.assertTrue(result.stdout.endswith(self.succeed("diff", *inputs).split("\n#\n", 1)[1]))
        ping, = self.json(*inputs, "--fail-above", "5")["gate"]["functions"]
        self.assertEqual([(path["frames"], path["total"]["change"] / MILLISECOND) for path in ping["paths"]],
                         [(["main", "play", "ping"], 60), (["main", "descend", "ping"], 25)])

    def test_every_field_of_its_json_is_in_the_manual(self):
        page = (PROJECT / "docs/reference/formats.md").read_text()
        described = page[page.index("## report --json"):page.index("## annotate")]
        result = self.attempt("diff", "--json", "--fail-above", 5, *self.sides({"ping": 100}, {"ping": 300}))
        fields = set(re.findall(r'"(\w+)":', result.stdout))
        self.assertIn("has_more_callers", fields)
        self.assertEqual({field for field in fields if not re.search(f'[`"]{field}[`"]', described)}, set())

    def test_what_is_blamed(self):
        for title, old, new, causes in (
                ("the caller of a shared helper", {"ping spin": 80, "pong spin": 320},
                 {"ping spin": 170, "pong spin": 320}, ["ping"]),
                ("before that helper, if it slowed a bit too", {"ping spin": 80, "pong spin": 320},
                 {"ping spin": 240, "pong spin": 400}, ["ping", "spin"]),
                ("a helper that slowed for all", {"ping spin": 150, "pong spin": 150, "play": 100},
                 {"ping spin": 250, "pong spin": 250, "play": 100}, ["spin"]),
                ("two, by their growth", {"ping": 150, "pong": 150}, {"ping": 280, "pong": 320}, ["pong", "ping"]),
                ("not a wrapper", {"spin": 300}, {"spin": 300, "play descend ping": 60}, ["ping"]),
                ("a new function, not its parts", {"spin": 300}, {"spin": 300, "play ping": 40, "play pong": 40},
                 ["play"]),
                ("before a caller that grew all over", {"ping": 100, **dict.fromkeys(SMALL, 60)},
                 {"ping": 180, **dict.fromkeys(SMALL, 80)}, ["ping", "main"]),
                ("one that a gain hides", {"ping": 100, "pong": 300}, {"ping": 200, "pong": 200}, ["ping"])):
            with self.subTest(title):
                self.assertEqual(self.causes(*self.sides(old, new)), causes)

    def test_the_limit_is_a_part_of_the_old_whole(self):
        inputs = self.sides({"spin": 360, "ping": 40}, {"spin": 360, "ping": 120}, (1,), (1,))
        self.assertEqual([self.causes(*inputs, limit=limit) for limit in ("19.9%", 20, 150)], [["ping"], [], []])
        self.assertIn("# --fail-above 20 passed", self.succeed("diff", *inputs, "--fail-above", 20))

    def test_a_gain_passes_and_so_does_a_regression_without_the_option(self):
        self.succeed("diff", *self.sides({"spin": 300}, {"spin": 100}), "--fail-above", 0)
        self.succeed("diff", *self.sides({"spin": 100}, {"spin": 300}))

    def test_it_does_not_pass_for_lack_of_samples(self):
        for new, options in ({}, []), ({"spin": 9}, ["--comm", "nobody"]), ({"spin": 9}, ["--focus", "nothing"]):
            result = self.attempt("diff", *self.sides({"spin": 9}, new), *options, "--fail-above", 5)
            self.assertEqual((result.status, result.stdout), (1, ""))
            self.assertIn("nothing to judge", result.stderr)

    def test_the_manuals_recipe(self):
        """Its perf is a stand-in, as not every machine may record."""
        recipe, = re.findall(r"```sh\n(.*?)```", (PROJECT / "docs/reference/diff.md").read_text(), re.DOTALL)
        image = Image("pie/scenes", PROGRAM.base, path=str(binary("pie/scenes")))
        tools = 'perf() { while [ "$1" != -o ]; do shift; done; cp "$4.data" "$2"; }\n' \
                f'cgbrowse() {{ {shlex.join(COMMAND)} "$@"; }}\n'
        for pings, status in (50, 0), (120, 3):
            for side, count in ("old", 50), ("new", pings):
                recording = Recording()
                image.map_into(recording, build_id=image.elf.build_id)
                for function in ["spin"] * 250 + ["ping"] * count:
                    add_stack(recording, function, "main")
                self.write(f"{side}/program.data", recording.as_file())
            run = subprocess.run(["sh", "-ec", tools + recipe], cwd=self.scratch, env=self.environment,
                                 capture_output=True, text=True)
            self.assertEqual(run.returncode, status, run.stderr)
            self.assertEqual("ping < main" in run.stderr, bool(status))
            self.assertIn("[.] spin", (self.scratch / "diff.txt").read_text())


class RangeTest(RunsTest):
    def spike(self):
        """Five seconds. spin runs all along, ping in the third, and pong in the others."""
        recording = running_program(Event(period=10 * MILLISECOND))
        for tick in range(501):
            for function in ("spin", "ping" if 200 <= tick < 300 else "pong")[:1 + (tick < 500)]:
                add_stack(recording, function, "main", time=(10_000_000 + 10 * tick) * MILLISECOND)
        return [*self.generated(recording), "--vs-rest", "--time"]

    def test_the_rest_is_scaled_to_the_range(self):
        selves = self.selves(*self.spike(), "2-2.999999999", command="report")
        self.assertEqual({name: (cost["old"] / MILLISECOND, cost["new"] / MILLISECOND, cost["noise"])
                          for name, cost in selves.items()},
                         {"spin": (1002.5, 1000, True), "ping": (0, 1000, False), "pong": (1000, 0, False),
                          "main": (0, 0, True)})

    def test_a_range_counts_only_as_far_as_the_recording_goes(self):
        self.assertEqual(self.json(*self.spike(), "0-1 4-99", command="report")["whole"]["noise"], True)

    def test_other_filters_and_shapes_apply_to_both(self):
        text = self.succeed("report", *self.spike(), "2-2.999999999", "--drop", "spin", "--split-by", "comm")
        self.assertRegex(text, r"^# 1.00 s -> 1.00 s \(no change\), but 2 real changes below; the rest is scaled")
        self.assertRegex(text, r" 0.00% +50.00% .* ping\n")

    def test_there_must_be_a_range_and_a_rest(self):
        for time, message in ("0-9", "there is no rest"), ("8-9", "outside the recording"):
            self.assertIn(message, self.attempt("report", *self.spike(), time).stderr)
