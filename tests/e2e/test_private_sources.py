"""A path in an input does not get a private file into an archive or a printout."""
from compiled import CompilingTest
from terminal import TmuxTest

SECRET = "DUMMY-SECRET one\nDUMMY-SECRET two\n"
PROGRAM = "volatile long v; /* OWN-TEXT */\nint main(void) {\n    v += 1;\n    return 0;\n}\n"


class Files(CompilingTest):
    def file(self, name, mode, folder_mode=0o755, text=SECRET):
        path = self.edit(text, name)
        path.chmod(mode)
        if path.parent != self.scratch:
            path.parent.chmod(folder_mode)
        return path

    def naming(self, path):
        """A recording whose hot line claims to be in that file."""
        self.edit(f'volatile long v;\nint main(void) {{\n#line 1 "{path}"\nv++; return 0; }}\n')
        return self.record("perf.data", self.build(), ("main", 1))


class PrivateTest(Files):
    def test_no_input_gets_such_a_file_packed_or_printed(self):
        key = self.file(".ssh/id", 0o600, 0o700)
        (self.scratch / "link.c").symlink_to(key)
        self.write("src/empty", "")
        for path in (key, self.scratch / "link.c", self.scratch / "src/../.ssh/id", self.file("shadow", 0o640),
                     self.file("settings.conf", 0o644), self.file("keys.py", 0o600),
                     self.file("closed/other.c", 0o644, 0o700)):
            recording, text = self.naming(path), self.write("stacks.txt", f"main ({path}:1) 10\n")
            self.succeed("archive", recording, "--no-source", "-o", "bare.cgb")
            for name in recording, text, "bare.cgb":
                with self.subTest(path=path, input=name):
                    self.assertNotIn("DUMMY", self.packed(name))
                    self.assertRegex(self.warnings, f"{path.name} is left out")
                    self.assertNotIn("DUMMY", self.succeed("annotate", "--symbol", "main", name))
            self.assertNotIn("DUMMY", self.succeed("annotate", "--assembly", "--symbol", "main", recording))

    def test_a_named_folder_allows_its_sources_but_no_link_out_of_it(self):
        self.file("project/app.py", 0o600, 0o700, "OWN-TEXT\n")
        self.file("project/token", 0o600, 0o700)
        (self.scratch / "project/link.py").symlink_to(self.file("closed/keys.py", 0o600, 0o700))
        text = self.write("stacks.txt", "a (app.py:1);b (token:1);c (link.py:1);d (../closed/keys.py:1) 1\n")
        payload = self.packed(text, "--source-map", ".=project")
        self.assertIn("OWN-TEXT", payload)
        self.assertNotIn("DUMMY", payload)

    def test_ones_own_sources_are_packed_whatever_their_modes(self):
        source = self.file("project/src/prog.c", 0o600, 0o700, PROGRAM)
        self.assertIn("OWN-TEXT", self.packed(self.record("perf.data", self.build(source=source), ("main", 3))))
        self.assertEqual(self.warnings, f"cgbrowse: packed 1 source file from {source.parent.resolve()}\n")

    def test_a_file_without_functions_goes_with_its_neighbour(self):
        self.file("closed/body.inc", 0o644, text="\n" * 6 + "v += 7; /* INCLUDED-TEXT */\n")
        text = PROGRAM.replace("    return", '#include "body.inc"\n    return')
        build = self.build(source=self.file("closed/prog.c", 0o644, 0o700, text))
        self.assertIn("INCLUDED-TEXT", self.packed(self.record("perf.data", build, ("main", 3), ("main", 7))))


class BrowserTest(Files, TmuxTest):
    def test_saving_an_archive_says_what_it_left_out(self):
        self.browse(self.naming(self.file("keys.py", 0o600)))
        self.press("Z")
        self.expect("left out as private: keys.py")
        self.assertNotIn("DUMMY", self.packed("cgbrowse.0.cgb"))

    def test_saving_a_view_leaves_out_the_pane_of_a_private_file(self):
        self.browse(self.naming(self.file("keys.py", 0o600)))
        self.expect("DUMMY")
        self.press("P")
        self.expect("saved as")
        saved = (self.scratch / "cgbrowse.0.txt").read_text()
        self.assertIn("its file is private", saved)
        self.assertNotIn("DUMMY", saved)
