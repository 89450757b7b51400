"""What the tests of other tools' profiles share."""
import json

from support import CommandTest


class ProfileTest(CommandTest):
    def summary(self, *arguments, stdin=b""):
        return json.loads(self.succeed("report", "--json", "--percent-limit", "0", *arguments, stdin=stdin))

    def total(self, *arguments, stdin=b""):
        return self.summary(*arguments, stdin=stdin)["total"]

    def selves(self, *arguments):
        return {row["name"]: row["self"] for row in self.summary(*arguments)["functions"] if row["self"]}

    def roots(self, field, *arguments):
        """The weight of each value of a field."""
        sums = {}
        for stack, weight in self.folded("--split-by", f"field:{field}", *arguments).items():
            sums[stack.split(";")[0]] = sums.get(stack.split(";")[0], 0) + weight
        return sums

    def assert_refused(self, pattern, data, *arguments):
        result = self.attempt("report", self.write("refused", data), *arguments)
        self.assertEqual((result.status, result.stdout), (1, ""), result.stderr)
        self.assertRegex(result.stderr, pattern)

    def assert_survives_exports(self, path, event):
        """An archive gives the same report, and pprof the same stacks."""
        stacks = self.folded("--event", event, path)
        self.succeed("archive", path, "-o", "all.cgb")
        self.assertEqual(self.summary("--event", event, "all.cgb")["functions"],
                         self.summary("--event", event, path)["functions"])
        self.succeed("export", "--format", "pprof", "--event", event, path, "-o", "out.pb.gz")
        self.assertEqual(self.total("out.pb.gz"), sum(stacks.values()))
        self.assertEqual(self.selves("out.pb.gz"), self.selves("--wait-frames", "--event", event, path))
        self.assertEqual(self.total("--event", event, path, "all.cgb"), 2 * sum(stacks.values()))
