"""Events and the layout of their samples."""
from generated import (IMAGES, PID, PROGRAM, S390X_PC, S390X_REGISTERS, S390X_RETURN_ADDRESS, S390X_SP, add_dump,
                       add_stack, dump_event, return_into_start, running_program)
from perf_writer import BASIC_FIELDS, BIG_ENDIAN, CHAIN_FIELDS, Branch, Context, Event, Field, Read, Source
from scenes import BRIEF, ScenesTest
from support import names

BPF_OUTPUT = 10
EXTRAS = {"raw": b"odd", "branches": [(1, 2), (3, 4)]}


def event_with_every_field(weight, **options):
    """The two weight fields exclude each other."""
    return dump_event(fields=sum(Field) - Field.WEIGHT - Field.WEIGHT_STRUCT + weight,
                      read_format=sum(Read) - Read.GROUP, branch_type=Branch.ANY | Branch.HW_INDEX | Branch.COUNTERS,
                      **options)


class EventTest(ScenesTest):
    def summary(self, recording):
        samples = self.samples(*self.generated(recording))
        return [(sample["event"], sample["period"], names(sample)) for sample in samples]

    def test_every_sample_field_at_once(self):
        for weight in (Field.WEIGHT, Field.WEIGHT_STRUCT):
            with self.subTest(weight):
                event = event_with_every_field(weight)
                recording = running_program(event)
                add_dump(recording, PROGRAM.at("spin", 0), [return_into_start()], counts={event: 1000}, **EXTRAS)
                self.assertEqual(self.summary(recording), [("cpu-clock", 1000, ["spin", "_start"])])

    def test_every_sample_field_at_once_big_endian(self):
        program, _ = IMAGES["s390x"]
        call_size = 6  # _start's call to main is followed by one more call
        return_address = program.at("_start", program.elf.function("_start").size - call_size)
        registers = {S390X_PC: program.at("spin", 0), S390X_SP: 0x3ff_f000_0000, S390X_RETURN_ADDRESS: return_address}
        event = event_with_every_field(Field.WEIGHT, register_mask=S390X_REGISTERS)
        recording = running_program(event, order=BIG_ENDIAN)
        recording.sample(PID, registers[S390X_PC], registers=registers, stack=bytes(64), counts={event: 1000}, **EXTRAS)
        self.assertEqual(self.summary(recording), [("cpu-clock", 1000, ["spin", "_start"])])

    def test_events_with_different_layouts(self):
        flat, chained = Event("flat", BASIC_FIELDS), Event("chained", CHAIN_FIELDS | Field.ADDR | Field.RAW, config=1)
        recording = running_program(flat, chained)
        add_stack(recording, "spin", "main", event=chained, raw=b"12345")
        add_stack(recording, "ping", "main", event=flat)
        self.assertEqual(self.summary(recording), [("chained", 1000, ["spin", "main"]), ("flat", 1000, ["ping"])])

    def test_events_told_apart_by_the_older_id_field(self):
        fields = CHAIN_FIELDS - Field.IDENTIFIER + Field.ID
        first, second = Event("first", fields), Event("second", fields, config=1)
        recording = running_program(first, second, order=BIG_ENDIAN)
        add_stack(recording, "spin", event=second)
        add_stack(recording, "ping", event=first)
        self.assertEqual(self.summary(recording), [("second", 1000, ["spin"]), ("first", 1000, ["ping"])])

    def test_leader_sampling_weighs_each_member_by_its_counters_growth(self):
        layout = {"fields": CHAIN_FIELDS | Field.READ, "read_format": Read.GROUP | Read.ID | Read.TIME_ENABLED}
        leader, member = Event("leader", **layout), Event("member", config=2, period=0, **layout)
        recording = running_program(leader, member)
        add_stack(recording, "spin", counts={leader: 100, member: 7})
        add_stack(recording, "ping", counts={leader: 250, member: 7})
        add_stack(recording, "pong", counts={leader: 300, member: 9})
        self.assertEqual(self.summary(recording), [
            ("leader", 100, ["spin"]), ("member", 7, ["spin"]), ("leader", 150, ["ping"]),
            ("leader", 50, ["pong"]), ("member", 2, ["pong"])])

    def test_an_overwritten_buffer_has_its_counters_newest_first(self):
        leader = Event("leader", fields=CHAIN_FIELDS | Field.READ, read_format=Read.GROUP | Read.ID)
        for lost in (0, 10**6):
            recording = running_program(leader)
            for time, function, total in ((4, "play", 450), (3, "pong", 300), (2, "ping", 200), (1, "spin", 100)):
                add_stack(recording, function, counts={leader: lost + total}, time=2 * 10**9 + time)
            self.assertEqual(self.summary(recording), [("leader", 100, ["spin"]), ("leader", 100, ["ping"]),
                                                       ("leader", 100, ["pong"]), ("leader", 150, ["play"])])

    def test_the_report_says_that_other_events_have_samples(self):
        atom, core = (Event(f"cpu_{name}/cycles/", source=Source.HARDWARE, config=pmu << 32)
                      for name, pmu in (("atom", 8), ("core", 4)))
        recording = running_program(atom, core, Event("dummy:HG", config=9))
        add_stack(recording, "ping", event=atom)
        self.assertNotIn("Other events", self.succeed("report", *self.generated(recording)))
        for _ in range(99):
            add_stack(recording, "spin", event=core)
        for options, other in (([], "cpu_core/cycles/ (99)"), (["--tree"], "cpu_core/cycles/ (99)"),
                               (["--event", core.name], "cpu_atom/cycles/ (1)")):
            self.assertIn(f"# Other events have samples too (see --event): {other}\n",
                          self.succeed("report", *self.generated(recording), *options))

    def test_the_unit_goes_by_type_and_config_and_not_by_name(self):
        for event, unit in ((Event("software/task-clock/P", config=1), "ns"), (Event("named"), "ns"),
                            (Event("cpu-clock", source=Source.HARDWARE), "events")):
            recording = running_program(event)
            add_stack(recording, "spin")
            self.assertIn(f"all (1000 {unit},", self.succeed("export", "--format", "svg", *self.generated(recording)))

    def test_the_two_halves_of_a_hybrid_cpu_stay_apart(self):
        core, atom = (Event(f"cpu_{name}/cycles/", source=Source.HARDWARE, config=pmu << 32)
                      for name, pmu in (("core", 4), ("atom", 8)))
        recording = running_program(core, atom, Event("dummy:HG", config=9))
        add_stack(recording, "spin", event=core)
        add_stack(recording, "ping", event=atom)
        self.assertEqual(self.self_costs(*self.generated(recording)), {"spin": 100})
        self.assertEqual(self.self_costs(*self.generated(recording), "--event", atom.name), {"ping": 100})

    def test_a_tracepoint(self):
        event = Event("sched:sched_switch", CHAIN_FIELDS | Field.RAW, Source.TRACEPOINT, config=316, period=1)
        recording = running_program(event)
        add_stack(recording, "spin", "main", raw=bytes(range(60)))
        self.assertEqual(self.summary(recording), [("sched:sched_switch", 1, ["spin", "main"])])

    def test_off_cpu_summaries_with_made_up_times(self):
        off_cpu = Event("offcpu-time", config=BPF_OUTPUT)
        recording = running_program(Event(), off_cpu)
        add_stack(recording, "spin", "main")
        recording.exit(PID)
        add_stack(recording, "ping", "main", event=off_cpu, period=5 * 10**9, time=0xffffffff00000000)
        self.assertEqual(self.summary(recording)[1], ("offcpu-time", 5 * 10**9, ["ping", "main"]))

    def test_off_cpu_samples_packed_into_raw_data(self):
        off_cpu = Event("offcpu-time", CHAIN_FIELDS | Field.RAW, config=BPF_OUTPUT)
        recording = running_program(Event(), off_cpu)
        chain, cgroup = [Context.USER, PROGRAM.at("ping"), PROGRAM.at("main")], 1
        raw = recording.pack("ii", PID, PID) + recording.words(123456, len(chain), *chain, cgroup)
        recording.sample(0, 0, event=off_cpu, period=0, raw=raw)
        self.assertEqual(self.summary(recording), [("offcpu-time", 123456, ["ping", "main"])])

    def test_two_real_events(self):
        samples = self.samples(*self.fixture("two-events.data"))
        for event, period in (("cpu-clock", 4_000_000), ("task-clock", 8_000_000)):
            with self.subTest(event):
                own = [sample for sample in samples if sample["event"].startswith(event)]
                self.assert_scenes(own, BRIEF)
                self.assertEqual({sample["period"] for sample in own}, {period})

    def test_real_group_members_share_their_leaders_stack(self):
        samples = self.samples(*self.fixture("leader.data"))
        leader, member = ([sample for sample in samples if sample["event"].startswith(event)]
                          for event in ("cpu-clock", "task-clock"))
        self.assert_scenes(leader, BRIEF)
        self.assertEqual([sample["frames"] for sample in member], [sample["frames"] for sample in leader])

    def test_a_real_recording_without_call_graphs(self):
        samples = self.samples(*self.fixture("no-call-graph.data"), "--no-inline")
        self.assertEqual({(len(sample["frames"]), sample["end"]) for sample in samples}, {(1, "recorded")})
        self.assertLessEqual({"inline_host", "spin", "library_spin"}, {names(sample)[0] for sample in samples})
