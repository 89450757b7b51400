"""An archive gives what its recording gives, with no other file at hand."""
import struct
import zlib

from generated import PROGRAM, add_dump, dump_event, return_into_start, running_program
from support import ARCHITECTURES, FIXTURES, CommandTest, tool

HEADER_SIZE = 24
SOURCE_TEXT = b"never_returns();"
COMMANDS = (["report", "--children"], ["report", "--tree", "--order", "caller", "--no-inline"], ["script", "--json"],
            ["script", "--srcline", "--address", "offset"], ["doctor"],
            *(["export", "--format", kind] for kind in ("folded", "pprof", "speedscope", "svg")))


class ArchiveTest(CommandTest):
    def archive(self, *arguments):
        self.succeed("archive", "-o", "run.cgb", *arguments)
        return self.scratch / "run.cgb"

    def payload(self, *arguments):
        tool("zstd", "-qdf", self.write("payload.zst", self.archive(*arguments).read_bytes()[HEADER_SIZE:]))
        return (self.scratch / "payload").read_bytes()

    def output(self, *arguments):
        """But for doctor's lines that name the file."""
        text = self.succeed(*arguments)
        return text.split("\n", 2)[2] if arguments[0] == "doctor" else text, self.warnings

    def assert_same(self, arguments, commands=COMMANDS):
        archive = self.archive(*arguments)
        for command in commands:
            with self.subTest(arguments[0], command=command):
                self.assertEqual(self.output(*command, archive, "--symfs", "."), self.output(*command, *arguments))

    def assert_refused(self, data, reason):
        result = self.attempt("report", self.write("bad.cgb", bytes(data)))
        self.assertEqual((result.status, result.stdout), (1, ""))
        self.assertRegex(result.stderr, reason)

    def test_every_architecture(self):
        for arch in ARCHITECTURES:
            self.assert_same(self.fixture(arch=arch))

    def test_other_kinds_of_recording(self):
        for name in ("cxx-gcc", "rust", "jit-map", "frame-pointer", "no-call-graph", "leader"):
            self.assert_same(self.fixture(f"{name}.data"), COMMANDS[:5])

    def test_missing_binaries_and_their_warnings(self):
        self.assert_same([self.recorded(), "--symfs", "."])

    def test_every_event_is_kept(self):
        arguments = self.fixture("two-events.data")
        events = {sample["event"] for sample in self.samples(*arguments)}
        self.assertEqual(len(events), 2)
        self.assert_same(arguments, [["report", "--event", event] for event in events])

    def test_standard_input(self):
        self.assertEqual(self.samples("-", stdin=self.archive(*self.fixture()).read_bytes()),
                         self.samples(*self.fixture()))

    def test_archiving_an_archive_changes_nothing(self):
        first = self.archive(*self.fixture()).read_bytes()
        self.assertEqual(self.archive(self.write("first.cgb", first)).read_bytes(), first)

    def test_sources_are_in_it_unless_left_out(self):
        self.assertIn(SOURCE_TEXT, self.payload(*self.fixture()))
        self.assertNotIn(SOURCE_TEXT, self.payload(*self.fixture(), "--no-source"))

    def test_no_byte_of_a_dump_but_the_return_addresses_matters(self):
        def payload_with(secret):
            recording = running_program(dump_event())
            add_dump(recording, PROGRAM.at("spin", 0), [return_into_start(), *struct.unpack("<2Q", secret)])
            return self.payload(*self.generated(recording))

        self.assertEqual(payload_with(b"correct horse 01"), payload_with(b"battery staple 2"))

    def test_a_newer_version_is_refused_by_name(self):
        data = bytearray(self.archive(*self.fixture()).read_bytes())
        data[8] = 4
        self.assert_refused(data, "format version 4.*up to version 3")

    def test_an_unknown_section_is_taken_for_a_newer_versions(self):
        known = self.payload(*self.fixture())
        start = (self.scratch / "run.cgb").read_bytes()[:12]
        for more, message in (b"\x63more", "a newer cgbrowse wrote.*section 99"), (b"\0", "damaged"):
            tool("zstd", "-qf", self.write("longer", known + more))
            packed = (self.scratch / "longer.zst").read_bytes()
            self.assert_refused(start + struct.pack("<IQ", zlib.crc32(packed), len(known + more)) + packed, message)

    def test_the_checksum_catches_a_changed_bit_and_a_lost_end(self):
        data = bytearray(self.archive(*self.fixture()).read_bytes())
        self.assert_refused(data[:-1], "checksum")
        data[len(data) // 2] ^= 1
        self.assert_refused(data, "checksum")

    def test_every_version_stays_readable(self):
        for version in (1, 2, 3):
            stored = FIXTURES / "archives" / f"version-{version}.cgb"
            self.assertEqual(stored.read_bytes()[8], version)
            report = self.succeed("report", "--children", "--srcline", stored, "--symfs", ".")
            self.assertEqual([line for line in report.splitlines() if not line.startswith("#")],
                             stored.with_suffix(".txt").read_text().splitlines())

    def test_an_old_version_loses_nothing_when_archived_again(self):
        stored = FIXTURES / "archives/version-1.cgb"
        self.assert_same([stored, "--symfs", "."])
