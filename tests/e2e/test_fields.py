"""The fields of tracepoints and probes: in script --json, as roots, as weights, and through archives and diffs."""
import json
import unittest

from perf_writer import BIG_ENDIAN, CHAIN_FIELDS, LITTLE_ENDIAN, Event, Feature, Field, Read, Recording
from support import FIXTURES, CommandTest
from tracepoints import EVERY_KIND, EVERY_VALUE, Tracepoint

WRITE = Tracepoint("io:write", {"int fd": "i", "long ret": "q", "size_t count": "Q", "__data_loc char[] path": "I"})
OLDER_WRITE = Tracepoint("io:write", {"unsigned int count": "I", "short fd": "h"})


def recording_of(tracepoint, rows, order=LITTLE_ENDIAN):
    recording = Recording(tracepoint.event(7), order=order)
    recording.comm(7, "worker")
    for row in rows:
        recording.sample(7, 0x400010, raw=row)
    return recording


def real(arch):
    return [FIXTURES / "fields" / arch / "perf.data.xz", "--symfs", FIXTURES / "fields" / arch / "symfs"]


class FieldsTest(CommandTest):
    def succeed(self, *arguments, stdin=b""):
        result = self.attempt(*arguments, stdin=stdin)
        if "built without libtraceevent" in result.stderr:
            raise unittest.SkipTest("this build has no libtraceevent")
        self.assertEqual(result.status, 0, result.stderr)
        self.warnings = result.stderr
        return result.stdout

    def file(self, rows, tracepoint=WRITE, order=LITTLE_ENDIAN, name="perf.data"):
        return self.write(name, recording_of(tracepoint, rows, order).as_file())

    def fields(self, *arguments):
        return [sample.get("fields") for sample in self.samples(*arguments)]

    def roots(self, *arguments):
        return {stack.split(";")[0]: value for stack, value in self.folded(*arguments).items()}

    def total(self, *arguments):
        return json.loads(self.succeed("report", "--json", *arguments))["total"]

    def refusal(self, *arguments):
        self.samples(arguments[-1])
        result = self.attempt(*arguments)
        self.assertEqual((result.status, result.stdout), (2, ""))
        return result.stderr


class RealRecordingTest(FieldsTest):
    def test_bytes_by_call_path(self):
        for arch in ("x86_64", "s390x"):
            self.assertEqual(self.folded("--weight", "field:count", "--split-by", "field:fd", *real(arch)), {
                "fd=1;_start;main;write_pages;put;system_call": 3 * 4096,
                "fd=2;_start;main;write_lines;put;system_call": 10 * 80,
                "fd=99;_start;main;write_in_vain;put;system_call": 7})

    def test_an_output_that_shows_their_values_is_as_private_as_the_recording(self):
        fixture, *search = real("x86_64")
        path = self.write("private.data.xz", fixture.read_bytes())
        path.chmod(0o600)
        for command in "report", "export":
            self.succeed(command, path, *search, "--split-by", "field:fd", "-o", command)
            self.assertIn("fd=99", (self.scratch / command).read_text())
            self.assertEqual((self.scratch / command).stat().st_mode & 0o777, 0o600)

    def test_a_failed_call_returns_a_negative_number_and_weighs_nothing(self):
        for arch in ("x86_64", "s390x"):
            self.assertEqual(self.fields(*real(arch))[-1]["ret"], -9)
            costs = self.total_costs("--weight", "field:ret", "--focus", "put", "--percentage", "relative", *real(arch))
            self.assertEqual((costs["write_pages"], costs["write_lines"]), (93.89, 6.11))
            self.assertIn("ret is negative in 1 sample, and counts as 0", self.warnings)

    def test_the_arguments_of_a_big_endian_probe(self):
        self.assertEqual(self.roots("--split-by", "field:label", "--weight", "field:count", *real("s390x")),
                         {"page": 12288, "line": 800, "vain": 7})


class ValuesTest(FieldsTest):
    def test_every_kind_in_each_byte_order_and_form_and_from_an_archive(self):
        expected = {**EVERY_VALUE, "blob": [0, 255]}
        for order in (LITTLE_ENDIAN, BIG_ENDIAN):
            recording = recording_of(EVERY_KIND, [EVERY_VALUE], order)
            for data in (recording.as_file(), recording.as_pipe()):
                self.assertEqual(self.fields(self.write("perf.data", data)), [expected])
            self.succeed("archive", "perf.data", "-o", "run.cgb")
            self.assertEqual(self.fields("run.cgb"), [expected])

    def test_each_of_many_samples_keeps_its_own_for_any_number_of_threads(self):
        counts = [number % 9000 for number in range(24000)]
        path = self.file({"count": count, "path": "x" * 100} for count in counts)
        self.assertEqual([fields["count"] for fields in self.fields("-j", "3", path)], counts)
        for jobs in "13":
            self.succeed("archive", "-j", jobs, path, "-o", f"{jobs}.cgb")
        self.assertEqual((self.scratch / "1.cgb").read_bytes(), (self.scratch / "3.cgb").read_bytes())

    def test_only_the_leader_of_a_group_has_the_fields(self):
        leader = WRITE.event(7, fields=CHAIN_FIELDS | Field.RAW | Field.READ)
        member = Event("cycles", leader.fields)
        leader.read_format = member.read_format = Read.GROUP | Read.ID
        recording = Recording(leader, member)
        recording.sample(7, 0x400010, counts={leader: 1, member: 50}, raw={"fd": 3})
        self.assertEqual([fields and fields["fd"] for fields in self.fields(*self.generated(recording))], [3, None])

    def test_roots_have_the_names_that_the_format_gives(self):
        irq = Tracepoint("irq:entry", {"unsigned int vec": "I", "unsigned int mode": "I", "void * at": "Q"},
                         '"%s %s", __print_symbolic(REC->vec, { 1, "TIMER" }, { NET_RX, "NET_RX" }), '
                         'REC->mode ? __print_flags(REC->mode & 7, "|", { 0x01, "R" }, { 1 << 1, "W" }) : "none"')
        path = self.file([{"vec": 1, "mode": 3, "at": 255}, {"vec": 0, "mode": 5, "at": 255}], irq)
        self.assertEqual(self.roots("--split-by", "field:vec", path), {"vec=1 (TIMER)": 1, "vec=0": 1})
        self.assertEqual(self.roots("--split-by", "field:mode", path), {"mode=0x3 (R|W)": 1, "mode=0x5 (R|0x4)": 1})
        self.assertEqual(self.roots("--split-by", "field:at", path), {"at=0xff": 2})

    def test_an_integer_that_the_format_prints_as_a_pointer_is_an_address(self):
        alloc = Tracepoint("mem:alloc", {"int width": "i", "unsigned long size": "Q", "unsigned long site": "Q"},
                           '"100%% %*lu at %pS", REC->width, REC->size, (void *)REC->site')
        path = self.file([{"size": 16, "site": 16}], alloc)
        self.assertEqual(self.roots("--split-by", "field:size", path), {"size=16": 1})
        self.assertEqual(self.roots("--split-by", "field:site", path), {"site=0x10": 1})

    def test_strings_are_roots_and_are_made_safe(self):
        path = self.file([{"path": "a;b"}, {"path": "\x1b[2J"}, {"path": ""}])
        self.assertEqual(self.roots("--split-by", "field:path", path), {"a:b": 1, "\\x1b[2J": 1, "path=": 1})


class WeightTest(FieldsTest):
    def test_values_that_would_wrap_the_sum_around_are_left_out(self):
        path = self.file({"count": count} for count in (2**62, 5, 2**62, 2**64 - 11, 2**40))
        self.assertEqual(self.total("--weight", "field:count", path), 2**40 + 5)
        self.assertIn("count is negative in 1 sample, too big to add up in 2 samples", self.warnings)

    def test_the_first_event_with_the_field_is_taken(self):
        recording = Recording(Event("cpu-clock"), WRITE.event(7))
        recording.sample(7, 0x400010)
        recording.sample(7, 0x400010, event=recording.events[1], raw={"count": 64})
        path = self.write("perf.data", recording.as_file())
        self.assertEqual(self.total("--weight", "field:count", path), 64)
        self.assertIn("cpu-clock has no field 'count'; try --event io:write",
                      self.refusal("report", "--event", "cpu-clock", "--weight", "field:count", path))

    def test_an_event_that_has_the_field_but_no_samples_yet_is_no_mistake(self):
        recording = Recording(Event("cpu-clock"), WRITE.event(7))
        recording.sample(7, 0x400010)
        self.samples(*self.generated(recording))
        self.assertEqual(self.total("--weight", "field:count", *self.generated(recording)), 0)
        self.assertIn("the event io:write has no samples", self.warnings)

    def test_a_report_weighs_by_samples(self):
        recording = Recording()
        for period in (10, 500):
            recording.sample(7, 0x400010, period=period)
        self.assertEqual(self.total("--weight", "samples", *self.generated(recording)), 2)

    def test_mistakes_are_named(self):
        path = self.file([{}])
        for option in ("--weight", "--split-by"):
            self.assertIn("io:write has no field 'size'; it has: fd, ret, count, path",
                          self.refusal("report", option, "field:size", path))
            self.assertIn("'field:' is not one of", self.refusal("report", option, "field:", path))
        self.assertIn("path is no number", self.refusal("export", "--weight", "field:path", path))

    def test_runs_with_other_layouts_and_byte_orders_add_up_and_compare(self):
        new = self.file([{"fd": 3, "count": 300}, {"fd": 4, "count": 1}])
        old = self.file([{"fd": 3, "count": 100}], OLDER_WRITE, BIG_ENDIAN, "old.data")
        by_fd = ["--weight", "field:count", "--split-by", "field:fd"]
        self.succeed("archive", old, new, "-o", "both.cgb")
        for inputs in ([old, new], [new, old], ["both.cgb"]):
            self.assertEqual(self.roots(*by_fd, *inputs), {"fd=3": 400, "fd=4": 1})
        self.assertRegex(self.succeed("diff", *by_fd, "--children", old, new), r"\+200\b.* fd=3")
        self.assertEqual(self.total("--weight", "field:ret", new, old), 0)
        self.assertIn("ret is missing in 1 sample", self.warnings)


class DamageTest(FieldsTest):
    def test_short_data_and_a_wild_offset_cost_only_those_fields(self):
        whole = WRITE.raw(LITTLE_ENDIAN, {"fd": 3, "count": 9, "path": "a"})
        path = self.file([whole, whole[:12], {"fd": 3, "count": 9, "path": 0x10ffff}])
        self.assertEqual([list(fields.values()) for fields in self.fields(path)],
                         [[3, 0, 9, "a"], [3, None, None, None], [3, 0, 9, None]])
        self.assertIn("the raw data of 2 samples does not fit their format", self.warnings)
        self.assertEqual(self.roots("--split-by", "field:path", path), {"a": 1, "[no path]": 2})

    def two_events(self, old, new):
        recording = Recording(EVERY_KIND.event(6), WRITE.event(7))
        self.assertEqual(len(old), len(new))
        recording.features[Feature.TRACING_DATA] = recording.formats().replace(old, new, 1)
        for event in recording.events:
            recording.sample(7, 0x400010, event=event, raw={})
        return self.fields(self.write("perf.data", recording.as_file()))

    def test_a_damaged_format_costs_only_its_own_fields_and_the_library_says_nothing(self):
        for old, new in ((b"offset:8;", b"offs\x1bt:8;"), (b"format:\n", b"f\0rmat:\n"), (b"comm[4]", b"comm[4["),
                         (b"\toffset:8;\tsize:1;\tsigned:1;", b"\toffset:99999999999;\tsize:1;")):
            with self.subTest(new=new):
                self.assertEqual([bool(fields) for fields in self.two_events(old, new)], [False, True])
                self.assertIn("the format of demo:kinds cannot be parsed", self.warnings)
                self.assertRegex(self.warnings, r"\A(cgbrowse: warning: .*\n)+\Z")

    def test_a_format_that_crashes_the_library_or_that_it_cannot_print_costs_no_sample(self):
        for argument in ('__print_symbolic(REC->fd, { 1 / 0, "x" })', "(" * 30000, "unknown(REC->fd"):
            print_format = f'"%s", {argument}'
            with self.subTest(print_format=print_format[:50]):
                path = self.file([{"fd": 3}], Tracepoint("io:odd", {"int fd": "i"}, print_format))
                fields, = self.fields(path)
                self.assertEqual(fields, None if "cannot be parsed" in self.warnings else {"fd": 3})

    def test_a_killed_recording_says_why_it_has_no_fields(self):
        self.assertEqual(self.fields(self.write("perf.data", recording_of(WRITE, [{}]).as_file(killed=True))), [None])
        self.assertIn("the recording lacks the format of tracepoint-7", self.warnings)


class EveryBuildTest(CommandTest):
    def test_an_archive_has_its_fields(self):
        archive = FIXTURES / "archives" / "fields.cgb"
        self.assertEqual(self.folded("--weight", "field:count", "--split-by", "field:label", archive), {
            "page;_start;main;write_pages;put": 12288, "line;_start;main;write_lines;put": 800,
            "vain;_start;main;write_in_vain;put": 7})

    def test_a_recording_has_its_fields_or_a_warning(self):
        has_fields = "fields" in self.samples(*real("x86_64"))[0]
        self.assertNotEqual(has_fields, "built without libtraceevent" in self.warnings)
