"""Keeps --help, the browser's keys, the pages of the manual, the man page and the completions in step."""
import collections
import re
import shlex
import shutil
import subprocess
import sys
import unittest

from support import COMMAND, PROJECT, CommandTest, tool
from terminal import TmuxTest

MAN_PAGE = PROJECT / "share/man/cgbrowse.1"
HELP_LINE = re.compile(r"^  ((?:(-\w), )?(--[\w-]+)(?: (\S+))?)", re.MULTILINE)
Option = collections.namedtuple("Option", "usage letter name argument")


def table_rows(page, section):
    """The cells of each row in a section's tables."""
    text = (PROJECT / "docs/reference" / page).read_text().split(f"\n## {section}\n")[1].split("\n## ")[0]
    return [[cell.replace(r"\|", "|") for cell in row[2:-2].split(" | ")]
            for table in text.strip().split("\n\n") if table.startswith("|") for row in table.splitlines()[2:]]


def with_views(option):
    """The views are too many for a line of the help, so only the docs list them."""
    if option.name != "--view":
        return option
    meaning = dict(table_rows("options.md", "Options"))[f"`{option.usage}`"]
    return option._replace(argument="|".join(re.findall("`(.*?)`", meaning.split(".")[0])))


def bash_offers(*words):
    script = '''. "$1"; shift; COMP_WORDS=(cgbrowse "$@") COMP_CWORD=$#
                _cgbrowse cgbrowse "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'''
    return tool("bash", "-c", script, "bash", PROJECT / "share/completions/cgbrowse.bash", *words).split()


def zsh_specs(*words):
    """What the completion hands to _arguments."""
    script = '_arguments() { print -rl -- "$@" }; words=(cgbrowse "${@:2}"); complete() { . "$1" }; complete "$1"'
    return tool("zsh", "-fc", script, "zsh", PROJECT / "share/completions/_cgbrowse", *words)


class OptionTest(CommandTest):
    taken = []

    def setUp(self):
        super().setUp()
        text = self.succeed("--help")
        self.options = [with_views(Option(*groups)) for groups in HELP_LINE.findall(text)]
        self.usages = re.findall(r"^  (\S.*?)  ", text.split("Commands:\n")[1].split("\n\n")[0], re.MULTILINE)
        self.commands = [usage.split()[0] for usage in self.usages[1:]]

    def takes(self, command, option):
        value = {"RANGE": "0-1", "OLD=NEW": "a=b"}.get(option.argument, "1")
        value = option.argument.split("|")[0] if "|" in option.argument else value
        words = [*command, option.name, *([value] if option.argument else []), "missing.data"]
        return "does not apply" not in self.attempt(*words).stderr

    def options_by_command(self):
        """It takes a thousand runs, so the tests share it."""
        if not self.taken:
            self.taken += [(command, [option for option in self.options if self.takes(command, option)])
                           for command in [[]] + [[name] for name in self.commands]]
        return self.taken

    def test_help_lists_both_tables_of_options(self):
        tables = "".join((PROJECT / path).read_text() for path in ("ui/option_table.c", "model/query/fields.c"))
        names = re.findall(r'(?:^    \{|\.opposite = )"([\w-]+)",', tables, re.MULTILINE)
        self.assertCountEqual([option.name for option in self.options], [f"--{name}" for name in names])
        self.assertTrue(names)

    def test_the_completions_are_what_the_program_prints(self):
        for shell, name in ("bash", "cgbrowse.bash"), ("zsh", "_cgbrowse"):
            self.assertEqual((PROJECT / "share/completions" / name).read_text(), self.succeed("--completion", shell),
                             f"run cgbrowse --completion {shell}")

    def test_the_docs_have_a_row_for_each_option_and_command(self):
        self.assertEqual([row[0] for row in table_rows("options.md", "Options")],
                         [f"`{option.usage}`" for option in self.options])
        self.assertEqual([row[0] for row in table_rows("options.md", "Commands")],
                         [f"`cgbrowse {usage}`" for usage in self.usages])

    def test_the_documented_times_and_styles_are_accepted(self):
        for option, section in ("--time", "Time ranges"), ("-g", "Call graph styles"), ("--dso-mode", "DSO modes"):
            for value in re.findall("`(.*?)`", " ".join(row[0] for row in table_rows("options.md", section))):
                self.succeed("report", "--demo", option, value)

    def test_bash_offers_the_options_that_each_command_takes(self):
        for command, options in self.options_by_command():
            self.assertCountEqual(bash_offers(*command, "--"), [option.name for option in options], command)

    def test_bash_offers_commands_and_values(self):
        self.assertLessEqual(set(self.commands), set(bash_offers("")))
        for option in self.options:
            for name in filter(None, (option.letter, option.name)):
                offers = bash_offers(name, "")
                if "|" in option.argument:
                    self.assertEqual(offers, option.argument.removesuffix("|field:NAME").split("|"))
                    self.assertEqual(bash_offers(name, "="), offers)
                self.assertEqual("doctor" in offers, not option.argument, name)

    @unittest.skipUnless(shutil.which("zsh"), "zsh is not installed")
    def test_zsh_offers_the_options_and_values_that_each_command_takes(self):
        for command, options in self.options_by_command():
            specs = re.findall(r"^(?:\(.*?\)|\*)?(--?\w[\w-]*)([+=]?)\[.*?\](?::.*:\((.*)\)$)?",
                               zsh_specs(*command, "-"), re.MULTILINE)
            expected = [(name, mark if option.argument else "",
                         option.argument.removesuffix("|field:NAME").replace("|", " ")
                         if "|" in option.argument else "")
                        for option in options for name, mark in ((option.letter, "+"), (option.name, "=")) if name]
            self.assertCountEqual(specs, expected, command)

    def test_zsh_describes_each_command(self):
        text = (PROJECT / "share/completions/_cgbrowse").read_text()
        self.assertEqual(re.findall(r"^  '(\w+):", text, re.MULTILINE), self.commands)


class KeyTest(unittest.TestCase):
    def setUp(self):
        self.actions = re.findall(r'ACTION\(\w+, "(.*?)"', (PROJECT / "ui/tui/actions.h").read_text())
        self.defaults = [line.split() for line in (PROJECT / "share/config").read_text().splitlines() if line]

    def keys(self, action):
        return [words[1] for words in self.defaults if words[0] == "bind" and words[2] == action]

    def test_every_action_has_a_key_and_every_key_one_action(self):
        bindings = [words[1:] for words in self.defaults if words[0] == "bind"]
        self.assertEqual({action for _, action in bindings}, set(self.actions))
        self.assertEqual(len(dict(bindings)), len(bindings))
        self.assertTrue(bindings)

    def test_the_docs_have_a_row_for_each_action_with_its_keys(self):
        self.assertEqual([row[:2] for row in table_rows("keys.md", "Keys")],
                         [[" ".join(f"`{key}`" for key in self.keys(name)), f"`{name}`"] for name in self.actions])

    def test_the_docs_have_a_row_for_each_style(self):
        styles = re.findall(r'STYLE\(\w+, "(.*?)"', (PROJECT / "ui/tui/canvas.h").read_text())
        self.assertEqual([row[0] for row in table_rows("keys.md", "Styles")], [f"`{name}`" for name in styles])
        self.assertCountEqual([words[1] for words in self.defaults if words[0] == "color"], styles)


class ManPageTest(CommandTest):
    def test_it_is_what_the_docs_make(self):
        tool(sys.executable, PROJECT / "scripts/make-manual", self.scratch / "made")
        self.assertEqual(MAN_PAGE.read_text(), (self.scratch / "made").read_text(), "run scripts/make-manual")
        self.assertNotIn("](", MAN_PAGE.read_text())

    @unittest.skipUnless(shutil.which("groff"), "groff is not installed")
    def test_it_formats_without_a_warning_and_shows_every_option(self):
        run = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=90n", MAN_PAGE],
                             capture_output=True, encoding="utf-8")
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        for usage, *_ in HELP_LINE.findall(self.succeed("--help")):
            self.assertRegex(run.stdout, rf"(?m)^ +{re.escape(usage)}\s")


class PagesTest(unittest.TestCase):
    def test_every_source_file_that_the_architecture_names_exists(self):
        names = re.findall(r"`([\w/]+\.[ch])`", (PROJECT / "docs/internals/architecture.md").read_text())
        files = [str(path) for folder in ("base", "perfdata", "symbols", "unwind", "readers", "model", "ui")
                 for path in (PROJECT / folder).rglob("*.[ch]")]
        self.assertTrue(names)
        self.assertEqual([name for name in names if not any(file.endswith(f"/{name}") for file in files)], [])

    def test_every_link_leads_to_a_file_and_a_heading(self):
        links = [(page, *link) for page in (PROJECT / "README.md", *(PROJECT / "docs").rglob("*.md"))
                 for link in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text())]
        self.assertTrue(links)
        for page, path, anchor in links:
            target = page.parent / path if path else page
            self.assertTrue(target.exists(), f"{page.name}: {path}")
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
            self.assertIn(anchor, [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings],
                          f"{page.name}: {path}")

    def test_the_readme_leads_to_every_page(self):
        linked = re.findall(r"\]\((docs/[\w/-]+\.md)", (PROJECT / "README.md").read_text())
        self.assertEqual(set(linked), {str(page.relative_to(PROJECT)) for page in (PROJECT / "docs").rglob("*.md")})


class GuideTest(TmuxTest):
    """In a page, <!-- open: ARGUMENTS --> starts the browser, and each <!-- keys: KEYS --> leads to the screen below.

    With <!-- saved --> between them, the text below is of the file that the keys save.
    """

    STEP = re.compile(r"<!-- keys:(.*?) -->\n(<!-- saved -->\n)?```\n(.*?)```", re.DOTALL)

    def follow(self, arguments, text):
        words = [PROJECT / word if word.startswith("tests/") else word for word in arguments.split()]
        self.tmux("respawn-pane", "-k", shlex.join(map(str, [*COMMAND, *words])))
        self.expect("Function, then who calls it")
        steps = self.STEP.findall(text)
        self.assertEqual(len(steps), text.count("<!-- keys:"))
        self.assertTrue(steps)
        for keys, is_saved, lines in steps:
            self.press(*keys.split())
            if is_saved:
                self.expect("saved as")
                self.assertIn(lines, (self.scratch / "cgbrowse.0.txt").read_text())
            else:
                for line in lines.splitlines():
                    self.expect(line)

    def test_its_keys_lead_to_its_screens(self):
        visits = [(page.name, *part.split(" -->", 1)) for page in sorted((PROJECT / "docs/guide").glob("*.md"))
                  for part in page.read_text().split("<!-- open: ")[1:]]
        self.assertTrue(visits)
        self.start_shell()
        for page, arguments, text in visits:
            with self.subTest(page=page, arguments=arguments):
                self.follow(arguments, text)

    def test_its_commands_on_the_demo_work(self):
        commands = [command for page in (PROJECT / "docs/guide").glob("*.md")
                    for command in re.findall(r"(?m)^cgbrowse (\w+ --demo.*)", page.read_text())]
        self.assertTrue(commands)
        for command in commands:
            self.succeed(*command.split())
