"""The recording that `--demo` opens."""
import json

from support import PROJECT, CommandTest, names


class DemoTest(CommandTest):
    def test_every_stack_is_complete_and_named_without_a_warning(self):
        samples = self.samples("--demo")
        self.assertEqual(self.warnings, "")
        self.assertGreater(len(samples), 1000)
        self.assertEqual({sample["end"] for sample in samples}, {"complete"})
        self.assertEqual({names(sample)[-1] for sample in samples}, {"_start", "thread_entry"})
        self.assertNotIn(None, {name for sample in samples for name in names(sample)})

    def test_it_brings_its_sources_but_for_the_standard_library(self):
        files = {frame["file"] for sample in self.samples("--demo") for frame in sample["frames"] if frame["file"]}
        self.assertIn("/src/demo/table.h", files)
        self.assertEqual([file for file in files if not file.startswith("/usr/include/c++/") and
                          not (PROJECT / "share/demo/symfs" / file[1:]).exists()], [])

    def test_two_threads_share_a_name(self):
        threads = {(sample["tid"], sample["comm"]) for sample in self.samples("--demo")}
        self.assertCountEqual([name for _, name in threads], ["wordmill", "indexer", "indexer", "ranker", "packer"])

    def test_the_hotspot_is_the_search_of_a_hash_chain_wherever_it_is_inlined(self):
        rows = self.report("--demo")
        self.assertRegex(rows[0].symbol, r"^(same_letters|same_word|search_chain) \(inlined\)$")
        self.assertEqual([row.symbol for row in rows].count(rows[0].symbol), 1)
        self.assertLessEqual({"count_word", "count_occurrences"}, {name for _, name in rows[0].chain})

    def test_my_code_brings_out_a_sort_that_costs_more_than_the_hotspot(self):
        first = self.functions("--my-code")[0]
        self.assertEqual((first["name"], first["file"]), ("update_ranking", "/src/demo/rank.cpp"))
        self.assertGreater(first["self"], self.functions()[0]["self"])

    def test_queries_wait_for_that_sort(self):
        self.assertEqual(self.functions("--event", "off-cpu")[0]["name"], "answer_batch")
        waker = self.functions("--event", "woken-by", "--waiting-in", "answer_batch")[0]
        self.assertEqual(waker["name"], "update_ranking")

    def test_a_few_queries_are_slow_for_a_reason(self):
        self.assertIn("cause: refresh_trends;", self.succeed("report", "--demo", "--slowest", 1, "--vs-rest"))

    def test_it_brings_the_kernels_names(self):
        for event in "off-cpu", "woken-by":
            samples = self.samples("--demo", "--event", event)
            self.assertNotIn(None, {name for sample in samples for name in names(sample)})

    def functions(self, *options):
        return json.loads(self.succeed("report", "--demo", "--json", *options))["functions"]
