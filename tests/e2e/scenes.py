"""The stacks that tests/fixtures/src/scenes.c can have, read off its source: root first, `~` for an inline frame."""
import re

from support import CommandTest

PLAY = "_start main play"
LAST_SCENE = "never_returns play scene_last spin"
INLINE = f"{PLAY} scene_inline ~inlined_caller inline_host ~blend_outer ~blend_middle ~blend_inner"

BRIEF = [
    INLINE,
    f"{PLAY} scene_recursion count_down count_down count_down count_down spin",
    f"{PLAY} scene_library library_work library_spin",
]
ORDINARY = BRIEF + [
    f"{PLAY} scene_mutual_recursion ping pong ping pong spin",
    f"{PLAY} scene_callback library_visit visitor spin",
    f"{PLAY} scene_alloca variable_frame spin",
    f"{PLAY} scene_cold split_function rarely_called spin",
    f"{PLAY} scene_cold split_function spin",
    f"{PLAY} scene_left_twin enter_left twin",
    f"{PLAY} scene_right_twin enter_right twin",
    f"_start main ends_in_call {LAST_SCENE}",
]
TAIL_CALL = f"{PLAY} scene_tail_call >tail_caller spin"
NO_TAIL_CALL = f"{PLAY} scene_tail_call tail_caller spin"
PLT_STUB = f"{PLAY} scene_plt (plt)"
ASSEMBLY = f"{PLAY} scene_assembly spin_without_cfi"
DEEP = f"{PLAY} scene_deep {'descend ' * 200}spin"
PARKED = {leaf: f"{PLAY} scene_parked_registers variable_frame {leaf}"
          for leaf in ("park_frame_pointer", "park_stack_pointer", "park_return_address")}
SIGNAL = f"{PLAY} scene_signal raise_signal system_call signal_return on_signal spin"
FAULT = "_start main scene_fault faults_at_entry signal_return on_fault"

POSSIBLE = ORDINARY + [
    TAIL_CALL, NO_TAIL_CALL, PLT_STUB, ASSEMBLY, DEEP, *PARKED.values(), SIGNAL, f"{FAULT} {LAST_SCENE}",
    f"{PLAY} scene_plt library_nothing",
    f"{PLAY} scene_library (plt)",
    f"{PLAY} scene_callback (plt)",
    "_start main start_recording system_call",
    "_start exit_program system_call",
    f"{PLAY} cpu_milliseconds system_call",
    *(f"{root} never_returns {rest} system_call" for root in ("_start main ends_in_call", FAULT)
      for rest in ("play cpu_milliseconds", "exit_program")),
]


def word_for(frame):
    name = frame["symbol"] or "?"
    if re.search(r"@plt|plt_call", name):
        return "(plt)"
    marks = ">" * frame.get("tail_call", False) + "~" * frame["inlined"]
    return marks + re.sub(r"\.(cold|lto_priv\.\d+)$", "", name)


def stack_of(sample):
    """In the notation above. i386's helper that fetches the program counter can appear under any function."""
    return " ".join(word for word in map(word_for, reversed(sample["frames"])) if "get_pc_thunk" not in word)


def without_inlines(stack):
    return re.sub(r" [~>]+\w+", "", stack)


class ScenesTest(CommandTest):
    def assert_no_false_frames(self, samples, adapt=str):
        """Each stack is a piece of a possible one, and it is complete exactly when it reaches the root."""
        self.assertTrue(samples)
        possible = [f" {adapt(stack)} " for stack in POSSIBLE]
        for stack, end in {(stack_of(sample), sample["end"]) for sample in samples}:
            self.assertTrue(any(f" {stack} " in whole for whole in possible), f"impossible stack: {stack}")
            self.assertEqual(end == "complete", stack.startswith("_start"), f"{stack} ends as {end}")

    def assert_always_whole(self, samples, *stacks):
        """Each of the stacks was sampled, and no sample holds just the leaf's end of one."""
        found = {stack_of(sample) for sample in samples}
        for stack in stacks:
            self.assertIn(stack, found)
            self.assertEqual([part for part in found if stack.endswith(f" {part}")], [], f"cut from {stack}")

    def assert_scenes(self, samples, stacks=ORDINARY, adapt=str):
        """`adapt` turns a stack of the source into what this build of it can show."""
        self.assert_no_false_frames(samples, adapt)
        self.assert_always_whole(samples, *map(adapt, stacks))
