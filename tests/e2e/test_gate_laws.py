"""The gate is monotone, and neither ids in names nor the size of folded values change its verdict."""
import json
import random
from decimal import Decimal

from generated import PID, add_stack, running_program
from perf_writer import Event
from support import CommandTest, symfs

CODE = 0x7f00_0000_0000
# {n} is a number, {x} an address and {w} a random word. The first ones are roots.
THREADS = ("thread ({n}): MainThread", "thread (0x{x}): Thread-{n} (work)", 'process {n}:"python3 -c f(fd={n})"',
           "[pool-{n}-thread-{n} tid={n}]", "server-{n}/{n}", "server {n}", ":{n}", "{n}", "kworker/{n}:{n}",
           "GC Thread#{n}", "ThreadPoolExecutor-{n}_{n}", "worker_{n}", "C2 CompilerThread{n}", "http-nio-80-exec-{n}")
CODE_NAMES = ("0x{x}", "{x}", "libz.so.1+0x{n}", "[unknown <0x{x}>]", "[perf-{n}.map]", "jitted-{n}-{n}.so",
              "a/Job$$Lambda${n}/0x{x}.run", "a.Job$$Lambda${n}/{n}.run", "a/Job$$Lambda.0x{x}.run_[j]",
              "java/lang/invoke/LambdaForm$MH.0x{x}.invoke", "java.lang.invoke.LambdaForm$DMH/{n}.invokeStatic",
              "jdk/proxy{n}/$Proxy{n}.get", "jdk/internal/reflect/GeneratedMethodAccessor{n}.invoke",
              "a/Job$$EnhancerBySpringCGLIB$${w}.run", "app::main::h{x}", "<function f at 0x{x}>",
              "ForkJoinPool-{n}-worker-{n}")
DIFFERENT = (("sha256", "sha512"), ("sha-256", "sha-512"), ("step_1", "step_2"), ("worker_1", "worker_2"),
             ("op_0x10", "op_0x20"), ("f<1>()", "f<2>()"), ("thread_pool::run<T, 1>", "thread_pool::run<T, 2>"),
             ("main::{closure#0}", "main::{closure#1}"), ("a/B.lambda$run$0", "a/B.lambda$run$1"),
             ("a/Task$1.run", "a/Task$2.run"), ("main.run.func1", "main.run.func2"), ("add", "face"))


def with_ids(form, chance):
    fills = {"n": lambda: chance.randint(1, 10 ** chance.randint(1, 7)), "w": lambda: f"{chance.getrandbits(32):x}",
             "x": lambda: f"7{chance.getrandbits(60):015x}"}
    first, *rest = form.split("{")
    return first + "".join(f"{fills[part[0]]()}{part[2:]}" for part in rest)


class GateTest(CommandTest):
    def inputs(self, old, new):
        """Each run maps stacks to values."""
        def side(name, runs):
            return [self.write(f"{name}{number}", "".join(f"{stack} {value}\n" for stack, value in run.items())).name
                    for number, run in enumerate(runs)]
        return [*side("old", old), "--vs", *side("new", new)]

    def gate(self, *arguments):
        result = self.attempt("diff", "--json", "--fail-above", 5, *arguments)
        self.assertIn(result.status, (0, 3), result.stderr)
        gate = json.loads(result.stdout)["gate"]
        self.assertEqual(result.status == 3, gate["failed"])
        return gate

    def fails(self, old, new):
        return self.gate(*self.inputs(old, new))["failed"]


def runs_of(*speeds):
    return [{"main;parse": round(600 * speed), "main;emit": round(400 * speed)} for speed in speeds]


class VerdictTest(GateTest):
    def test_one_slow_run_hides_no_growth_and_makes_none(self):
        for old, new in ((1, 1.01, 0.99), (3, 3, 9)), ((1, 1.01, 0.99), (1.5, 1.5, 3)), ((1,), (3, 3.6)):
            self.assertTrue(self.fails(runs_of(*old), runs_of(*new)))
            self.assertNotIn("noise", self.succeed("diff", *self.inputs(runs_of(*old), runs_of(*new))).split("\n")[0])
        self.assertFalse(self.fails(runs_of(1, 1.01, 0.99), runs_of(1, 1, 3)))

    def test_growth_that_may_be_noise_is_undecided_until_there_are_the_runs_that_it_asks_for(self):
        inputs = self.inputs(runs_of(0.95, 1.05), runs_of(1.1, 1.2))
        gate = self.gate(*inputs)
        self.assertEqual((gate["verdict"], gate["functions"], gate["undecided"]["whole"]), ("undecided", [], True))
        runs = gate["undecided"]["runs"]
        self.assertRegex(self.succeed("diff", *inputs, "--fail-above", 5),
                         rf"(?s)# --fail-above 5 undecided: .*the whole: .*# {runs} runs a side would decide it")
        self.succeed("diff", *inputs, "--fail-above", 5, "-o", "diff.txt")
        self.assertIn("undecided", self.warnings)
        speeds = [(0.95, 1.05)[run % 2] for run in range(runs)]
        self.assertIn(runs, range(3, 13))
        self.assertTrue(self.fails(runs_of(*speeds), runs_of(*(speed + 0.15 for speed in speeds))))
        self.assertEqual(self.gate(*self.inputs(runs_of(0.95, 1.05), runs_of(1, 1.08))),
                         {"limit": 5, "failed": False, "verdict": "passed", "whole": False, "functions": [],
                          "others": []})

    def test_a_run_without_samples_is_refused_by_its_name(self):
        for old, new, name in ((1, 1), (2, 0, 2), "new1"), ((0, 1), (1, 1), "old0"):
            result = self.attempt("diff", *self.inputs(runs_of(*old), runs_of(*new)), "--fail-above", 5)
            self.assertEqual((result.status, result.stdout), (1, ""))
            self.assertIn(f"{name} has no samples", result.stderr)

    def test_so_is_one_without_the_chosen_command(self):
        for name in "old", "new", "other":
            recording = running_program(Event(period=1000))
            recording.comm(PID, "other" if name == "other" else "scenes")
            add_stack(recording, "spin", "main")
            self.write(name, recording.as_file())
        result = self.attempt("diff", "old", "--vs", "new", "other", "--comm", "scenes", "--symfs", symfs(),
                              "--fail-above", 5)
        self.assertEqual(result.status, 1)
        self.assertIn("other has no samples of the threads", result.stderr)


class LawsTest(GateTest):
    def random_sides(self, chance):
        """Sampled, so that the smallest functions come and go."""
        def run(speed):
            counts = {}
            for rank in chance.choices(range(30), [rank ** -1.5 for rank in range(1, 31)], k=round(samples * speed)):
                counts[f"main;g{rank % 2};f{rank}"] = counts.get(f"main;g{rank % 2};f{rank}", 0) + 1
            return counts
        samples, drift = chance.choice((60, 400, 3000)), chance.choice((0, 0.03, 0.15))
        return [[run(growth * chance.lognormvariate(0, drift)) for _ in range(chance.choice((1, 2, 3, 7)))]
                for growth in (1, chance.choice((1.1, 1.3, 1.6, 2)))]

    def test_a_slower_new_run_never_turns_a_failure_into_a_pass(self):
        failures = 0
        for seed in range(60):
            chance = random.Random(seed)
            old, new = self.random_sides(chance)
            has_failed = self.fails(old, new)
            failures += has_failed
            for _ in range(3 * has_failed):
                run, factor = chance.choice(new), chance.choice((2, 5, 50))
                for stack in chance.choice((list(run), [chance.choice(list(run))], ["main;other"])):
                    run[stack] = run.get(stack, 20) * factor
                self.assertTrue(self.fails(old, new), seed)
        self.assertIn(failures, range(15, 55))

    def test_the_size_of_values_changes_no_verdict(self):
        verdicts = set()
        for seed in range(30):
            sides = self.random_sides(random.Random(seed))
            found = {self.gate(*self.inputs(*([{stack: value * scale for stack, value in run.items()} for run in side]
                                              for side in sides)))["verdict"]
                     for scale in (1, Decimal("0.001"), 64403, 10 ** 11)}
            self.assertEqual(len(found), 1, seed)
            verdicts |= found
        self.assertLessEqual({"failed", "undecided"}, verdicts)

    def test_ids_and_addresses_change_no_verdict(self):
        forms = [f"{thread};work" for thread in THREADS] + [f"main;{name};work" for name in CODE_NAMES]
        for seed, form in enumerate(forms * 2):
            chance = random.Random(seed)
            growth, runs = chance.choice((1, 1, 2)), chance.randint(1, 3)
            old, new = ([{with_ids(form, chance): 500 * factor, "main;rest": 500} for _ in range(runs)]
                        for factor in (1, growth))
            self.assertEqual(self.gate(*self.inputs(old, new))["verdict"], "failed" if growth > 1 else "passed", new)

    def test_functions_that_differ_in_a_number_stay_apart(self):
        for first, second in DIFFERENT:
            old, new = ([{f"main;{first}": value, f"main;{second}": 1000 - value}] for value in (800, 200))
            self.assertTrue(self.fails(old, new), first)

    def test_the_generated_classes_of_a_recording_match_too(self):
        for name, pid in ("old", PID), ("new", PID + 1):
            recording = running_program(Event(period=1000))
            recording.mmap2(pid, CODE, 0x1000, CODE, "//anon")
            self.write(f"root/tmp/perf-{pid}.map", f"{CODE:x} 10 void a.Job$$Lambda${pid}/0x7f00{pid:x}.run()\n")
            for _ in range(200):
                recording.sample(pid, CODE + 4)
            self.write(name, recording.as_file())
        self.assertEqual(self.gate("old", "new", "--symfs", "root")["verdict"], "passed")
