"""--stitch completes cut stacks from others of their thread, and marks what it inferred."""
import gzip

from generated import PID, PROGRAM, X86_IP, X86_SP, dump_event, return_into_start, running_program
from support import CommandTest, addresses, names
from terminal import Pty

STACK_TOP = 0x7ffd_0000_1000
FRAME_SIZE = 16
# Functions with a frame of that size, and where their first call returns to.
RETURNS = {"ping": 12, "pong": 17, "visitor": 14, "enter_left": 9, "enter_right": 9}
WHOLE = ["spin", "ping", "pong", "visitor", "enter_left", "_start"]


class StitchTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.recording = running_program(dump_event(dump_size=256))

    def add(self, stack, keep=None, top=STACK_TOP, **fields):
        """A sample at the entry of stack[0], whose dump holds just its first `keep` frames."""
        leaf, *callers, _ = stack
        words = [word for name in callers for word in (PROGRAM.at(name, RETURNS[name]), 0)] + [return_into_start()]
        self.recording.sample(PID, PROGRAM.at(leaf, 0), stack=self.recording.words(*words[:keep and 2 * keep - 2]),
                              registers={X86_IP: PROGRAM.at(leaf, 0), X86_SP: top - 8 - FRAME_SIZE * len(callers)},
                              **fields)

    def arguments(self):
        return [*self.generated(self.recording), "--stitch"]

    def assert_first_stays_cut(self):
        sample = self.samples(*self.arguments())[0]
        self.assertEqual((names(sample), sample["end"]), (WHOLE[:3], "dump-exhausted"))

    def test_a_cut_stack_borrows_from_a_whole_one(self):
        self.add(WHOLE, keep=3)
        self.add(WHOLE)
        cut, whole = self.samples(*self.arguments())
        self.assertEqual((cut["end"], whole["end"], self.warnings), ("stitched", "complete", ""))
        self.assertEqual(addresses(cut), addresses(whole))
        self.assertEqual([frame.get("inferred") for frame in cut["frames"]], [None] * 3 + [True] * 3)
        self.assertNotIn("inferred", str(whole))

    def test_it_is_off_by_default(self):
        self.add(WHOLE, keep=3)
        self.add(WHOLE)
        self.assertEqual(self.stacks(*self.generated(self.recording)), [WHOLE[:3], WHOLE])

    def test_the_lender_may_have_left_the_path_right_at_the_joint(self):
        self.add(WHOLE, keep=3)
        self.add(["ping", *WHOLE[2:]])
        self.assertEqual(self.stacks(*self.arguments())[0], WHOLE)

    def test_a_cut_stack_can_bridge_the_gap_to_a_whole_one(self):
        self.add(WHOLE, keep=2)
        self.add(WHOLE, keep=4)
        self.add(["pong", *WHOLE[3:]])
        self.assertEqual(self.stacks(*self.arguments())[:2], [WHOLE, WHOLE])

    def test_conflicting_whole_stacks_lend_nothing(self):
        self.add(WHOLE, keep=3)
        self.add(WHOLE)
        self.add([*WHOLE[:4], "enter_right", "_start"])
        self.assert_first_stays_cut()
        self.assertIn("conflicting", self.warnings)

    def test_a_cut_stack_can_conflict_too(self):
        self.add(WHOLE, keep=3)
        self.add([*WHOLE[:4], "enter_right", "_start"], keep=5)
        self.add(WHOLE)
        self.assert_first_stays_cut()

    def test_stack_addresses_must_agree(self):
        self.add(WHOLE, keep=3)
        self.add(WHOLE, top=STACK_TOP + FRAME_SIZE)
        self.assert_first_stays_cut()

    def test_another_thread_lends_nothing_and_it_is_said(self):
        self.add(WHOLE, keep=3)
        self.add(WHOLE, keep=5)
        self.add(WHOLE, tid=PID + 1)
        self.assert_first_stays_cut()
        self.assertRegex(self.warnings, "--stitch repaired nothing: .*no whole stack")

    def test_inferred_frames_are_marked_everywhere(self):
        self.add(WHOLE, keep=3)
        self.add(WHOLE, cpu=1)
        arguments = [*self.arguments(), "--cpu", "0"]
        for words, mark in ((["script"], r"visitor\+\S+ \S+ \(inferred\)"), (["report"], r"visitor \(inferred\)"),
                            (["report", "--tree"], r"\?visitor"), (["export"], r"visitor \(inferred\);pong;"),
                            (["export", "--format", "speedscope"], r"visitor \(inferred\)"),
                            (["export", "--format", "svg"], r">\?visitor"), (["doctor"], "100.0%  stitched"),
                            (["diff", arguments[0]], r"visitor \(inferred\)")):
            with self.subTest(words):
                text = self.succeed(*words, *arguments)
                self.assertRegex(text, mark)
                self.assertNotRegex(text, r"\?pong|pong \(inferred")
        self.succeed("export", "--format", "pprof", "-o", "out", *arguments)
        self.assertIn(b"visitor (inferred)", gzip.decompress((self.scratch / "out").read_bytes()))

    def test_rows_that_are_partly_inferred_are_announced(self):
        self.add(WHOLE, keep=3)
        self.add(WHOLE)
        self.assertIn("# Stitched: 50.0 percent", self.succeed("report", *self.arguments()))
        browser = Pty(self.arguments(), {**self.environment, "TERM": "vt100"})
        self.addCleanup(browser.close)
        browser.expect(b"50% stitched")

    def test_an_archive_keeps_the_marks_but_cannot_be_stitched_later(self):
        self.add(WHOLE, keep=3)
        self.add(WHOLE)
        self.succeed("archive", "-o", "stitched", *self.arguments())
        self.assertEqual(self.samples("stitched"), self.samples(*self.arguments()))
        self.succeed("archive", "-o", "plain", *self.generated(self.recording))
        self.samples("plain", "--stitch")
        self.assertIn("needs the recording", self.warnings)
