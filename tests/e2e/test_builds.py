"""Real recordings of one program, built by different compilers and linkers with different options."""
from scenes import ScenesTest


class BuildTest(ScenesTest):
    def assert_right(self, build, adapt=str):
        self.assert_scenes(self.samples(*self.fixture(f"{build}.data")), adapt=adapt)
        self.assertEqual(self.warnings, "")

    def test_no_pie(self):
        self.assert_right("no-pie")

    def test_static(self):
        self.assert_right("static")

    def test_lld(self):
        self.assert_right("lld")

    def test_clang(self):
        self.assert_right("clang")

    def test_link_time_optimisation_inlines_across_files(self):
        self.assert_right("lto", lambda stack: stack.replace(" enter_", " ~enter_"))

    def test_dwarf_4(self):
        self.assert_right("dwarf4")

    def test_debug_frame_in_place_of_eh_frame(self):
        self.assert_right("debug-frame")

    def test_split_dwarf(self):
        self.assert_right("split-dwarf")

    def test_dwz(self):
        self.assert_right("dwz")

    def test_no_build_id(self):
        self.assert_right("no-build-id")
