"""Threads and address spaces as they change over time."""
from generated import LIBRARY, PAGE, PID, PROGRAM, Image, add_stack, in_kernel, kallsyms, map_kernel, running_program
from perf_writer import Recording
from support import CommandTest, names

CHILD = PID + 1
OTHER_PROGRAM = Image("cxx-gcc/shapes", PROGRAM.base)


class ProcessTest(CommandTest):
    def summary(self, recording, *options):
        return [(sample["comm"], *names(sample)) for sample in self.samples(*self.generated(recording), *options)]

    def dsos(self, recording):
        return [sample["frames"][0]["dso"] for sample in self.samples(*self.generated(recording))]

    def test_records_apply_in_time_order_not_file_order(self):
        recording = Recording()
        add_stack(recording, "ping", time=400)
        add_stack(recording, "spin", time=300)
        recording.finished_round()
        PROGRAM.map_into(recording, time=200)
        recording.comm(PID, "scenes", time=100)
        recording.finished_round()
        self.assertEqual(self.summary(recording), [("scenes", "spin"), ("scenes", "ping")])

    def test_a_rename_applies_from_its_time_on_and_keeps_the_maps(self):
        recording = running_program()
        add_stack(recording, "spin")
        recording.comm(PID, "renamed")
        add_stack(recording, "spin")
        self.assertEqual(self.summary(recording), [("scenes", "spin"), ("renamed", "spin")])

    def test_threads_share_later_maps_but_not_names(self):
        recording = Recording()
        recording.comm(PID, "scenes")
        recording.fork(PID, PID, tid=CHILD)
        recording.comm(PID, "helper", tid=CHILD)
        PROGRAM.map_into(recording)
        add_stack(recording, "spin", tid=CHILD)
        add_stack(recording, "ping")
        self.assertEqual(self.summary(recording), [("helper", "spin"), ("scenes", "ping")])

    def test_a_child_that_was_born_while_perf_started_has_its_parents_maps(self):
        recording = Recording()
        recording.comm(PID, "scenes", time=0)
        PROGRAM.map_into(recording, time=0)
        recording.comm(CHILD + 1, "listed", time=0)
        add_stack(recording, "spin", pid=CHILD, time=100)
        add_stack(recording, "spin", pid=CHILD + 1, time=200)
        recording.early_fork(CHILD, PID)
        recording.early_fork(CHILD + 1, PID)
        noted, listed = self.summary(recording)
        self.assertEqual(noted, ("scenes", "spin"))
        self.assertEqual(listed[0], "listed")
        self.assertNotIn("spin", listed)

    def test_a_forked_process_has_a_copy_of_the_maps(self):
        recording = running_program()
        recording.fork(CHILD, PID)
        OTHER_PROGRAM.map_into(recording)
        add_stack(recording, "spin", pid=CHILD)
        add_stack(recording, OTHER_PROGRAM.at("spin"))
        self.assertEqual(self.dsos(recording), [PROGRAM.path, OTHER_PROGRAM.path])

    def test_an_address_past_the_end_of_the_code_keeps_its_dso(self):
        start, length, _ = PROGRAM.extent()
        recording = running_program()
        add_stack(recording, start + length - 1)
        self.assertEqual(self.dsos(recording), [PROGRAM.path])

    def test_exec_drops_the_old_maps(self):
        recording = running_program()
        add_stack(recording, "library_spin")
        recording.comm(PID, "shapes", is_exec=True)
        OTHER_PROGRAM.map_into(recording)
        add_stack(recording, OTHER_PROGRAM.at("main"))
        add_stack(recording, "library_spin")
        self.assertEqual(self.summary(recording), [("scenes", "library_spin"), ("shapes", "main"), ("shapes", None)])

    def test_samples_can_follow_an_exit(self):
        recording = running_program()
        recording.fork(PID, PID, tid=CHILD)
        recording.exit(PID)
        add_stack(recording, "spin")
        add_stack(recording, "ping", tid=CHILD)
        self.assertEqual(self.summary(recording), [("scenes", "spin"), ("scenes", "ping")])

    def test_a_reused_pid_starts_afresh(self):
        recording = running_program()
        recording.comm(1, "init")
        recording.exit(PID)
        recording.fork(PID, 1)
        add_stack(recording, "spin")
        self.assertEqual(self.summary(recording), [("init", None)])

    def test_a_library_loaded_in_the_place_of_another(self):
        successor = Image("dwarf4/libscenes.so", LIBRARY.base)
        recording = running_program()
        add_stack(recording, "library_spin")
        successor.map_into(recording)
        add_stack(recording, "library_spin")
        self.assertEqual(self.dsos(recording), [LIBRARY.path, successor.path])

    def test_the_part_of_a_map_beyond_a_newer_one_keeps_its_file_offsets(self):
        recording = Recording()
        recording.mmap2(PID, PROGRAM.base - PAGE, 2 * PAGE, 0, "/opt/earlier")
        recording.mmap2(PID, PROGRAM.base, 4 * PAGE, 0, PROGRAM.path)
        recording.mmap2(PID, PROGRAM.base, PAGE, 0, "//anon")
        add_stack(recording, "spin")
        add_stack(recording, PROGRAM.base - 1)
        self.assertEqual(self.stacks(*self.generated(recording))[0], ["spin"])
        self.assertEqual(self.dsos(recording), [PROGRAM.path, "/opt/earlier"])

    def test_attached_and_system_wide_recordings_describe_running_tasks_at_time_zero(self):
        recording = Recording()
        map_kernel(recording)
        for pid, name, image in ((PID, "scenes", PROGRAM), (CHILD, "shapes", OTHER_PROGRAM)):
            recording.comm(pid, name, time=0)
            image.map_into(recording, pid, time=0)
        add_stack(recording, "spin")
        add_stack(recording, OTHER_PROGRAM.at("main"), pid=CHILD)
        add_stack(recording, kernel=in_kernel("enter_kernel"), pid=0)
        first, second, idle = self.summary(recording, "--kallsyms", self.write("kallsyms", kallsyms()))
        self.assertEqual((first, second), (("scenes", "spin"), ("shapes", "main")))
        self.assertIn(idle, (("swapper", "enter_kernel"), (None, "enter_kernel")))
