/* Everything that a key can do. Keys are bound to these by name in share/config, and the help and the palette
 * read both. */
#pragma once

#include "base/memory.h"

/* What an action cannot do without. obstacles.c tells whether it is there, and what to do if it is not. */
typedef enum {
    NEED_NOTHING,
    NEED_FUNCTION, /* under the cursor */
    NEED_SAMPLES,  /* single ones, not sums */
    NEED_THREADS,
    NEED_TIMES,
    NEED_THREADS_OR_TIMES,
    NEED_DSOS,
    NEED_OTHER_EVENT,
    NEED_WAITS,
    NEED_WAKERS,
    NEED_DIFF,
    NEED_STREAM,
    NEED_COMMAND,
} Need;

/* A group's heading, or an action's constant, name and help, and then any other members of its ActionInfo. */
// clang-format off
#define ACTIONS(GROUP, ACTION) \
    GROUP("Move") \
    ACTION(UP, "up", "up; in the flame graph, to the box above") \
    ACTION(DOWN, "down", "down; in the flame graph, to the heaviest box below") \
    ACTION(LEFT, "left", "close, or go to the parent; move left") \
    ACTION(RIGHT, "right", "open, or go to the first child; move right") \
    ACTION(PAGE_UP, "page-up", "a page up") \
    ACTION(PAGE_DOWN, "page-down", "a page down") \
    ACTION(FIRST, "first", "to the first row") \
    ACTION(LAST, "last", "to the last row") \
    ACTION(SCROLL_LEFT, "scroll-left", "scroll to the left; in time, a stride or a box back") \
    ACTION(SCROLL_RIGHT, "scroll-right", "scroll to the right; in time, a stride or a box on") \
    ACTION(NEXT_PANE, "next-pane", "move into the next pane", .words = "window switch") \
    GROUP("Open") \
    ACTION(ENTER, "enter", "open the hottest path; follow, zoom or choose a row", \
           .words = "expand unfold who calls callers zoom") \
    ACTION(OPEN_LEVEL, "open-level", "open or close one level", \
           .words = "expand collapse unfold", .views = "tree,flame,threads,chart,heatmap,source") \
    ACTION(OPEN_ENTRY, "open-entry", "open or close all below this row", \
           .words = "expand collapse unfold", .views = "tree,threads,source") \
    ACTION(OPEN_ALL, "open-all", "open everything", .words = "expand unfold", .views = "tree,threads,source") \
    ACTION(CLOSE_ALL, "close-all", "close everything; zoom out", \
           .words = "collapse fold", .views = "tree,flame,threads,chart,heatmap,source") \
    GROUP("Views") \
    ACTION(VIEW_TREE, "view-tree", "the tree of the hottest functions and their callers", \
           .words = "slow hot cpu busy top hotspot bottleneck home") \
    ACTION(VIEW_NEIGHBOURS, "view-neighbours", "callers and callees of this function", \
           .words = "who calls parents children butterfly sandwich") \
    ACTION(VIEW_FLAME, "view-flame", "the flame graph: all stacks in one picture", \
           .words = "slow hot cpu overview flamegraph icicle") \
    ACTION(VIEW_THREADS, "view-threads", "each thread's cost over time", \
           .words = "when timeline spike stall process pool", .need = NEED_THREADS_OR_TIMES) \
    ACTION(VIEW_DSOS, "view-dsos", "cost by program and library (DSO), and their symbols", \
           .words = "binary module shared object", .need = NEED_DSOS) \
    ACTION(VIEW_SAMPLES, "view-samples", "each sample with its stack", \
           .words = "raw list backtrace trace", .need = NEED_SAMPLES) \
    ACTION(VIEW_SPANS, "view-spans", "the slowest requests, queries or pauses (spans)", \
           .words = "slow tail latency percentile p99 histogram outlier transaction", .need = NEED_TIMES) \
    ACTION(VIEW_CHART, "view-chart", "the flame chart: one thread's stacks in time order", \
           .words = "when timeline phases sequence trace request startup", .need = NEED_TIMES) \
    ACTION(VIEW_HEATMAP, "view-heatmap", "the heat map: what is periodic shows as stripes", \
           .words = "when timer spike burst jitter pause subsecond", .need = NEED_TIMES) \
    ACTION(VIEW_SOURCE, "view-source", "the source, with the cost of each line", .words = "slow code annotate") \
    ACTION(VIEW_ASSEMBLY, "view-assembly", "the assembly, with the cost of each instruction", \
           .words = "asm disassemble annotate machine code") \
    ACTION(VIEW_INFO, "view-info", "the recording, and why stacks or names are missing", \
           .words = "doctor health unknown truncated broken lost symbols warning debuginfo host header") \
    ACTION(NEXT_EVENT, "next-event", "the next event: CPU time, wall time, wakers, others", \
           .words = "choose switch metric counter", .need = NEED_OTHER_EVENT) \
    ACTION(WAKERS, "wakers", "who ended this row's waits, or back", \
           .words = "lock mutex contention holder blocked hang stuck deadlock woke wakeup", .need = NEED_WAKERS) \
    ACTION(SOURCE_PANE, "source-pane", "hide or show the source pane", .words = "preview") \
    GROUP("Shape") \
    ACTION(ORDER, "order", "top down from the roots, or bottom up from the leaves", \
           .words = "callee caller invert reverse main") \
    ACTION(MAX_STACK, "max-stack", "keep only so many frames, counted from the leaf", .words = "shorten deep") \
    ACTION(MAX_STACK_DOWN, "max-stack-down", "keep one frame fewer") \
    ACTION(MAX_STACK_UP, "max-stack-up", "keep one frame more") \
    ACTION(DEPTH_DOWN, "depth-down", "show one level fewer; it changes no number") \
    ACTION(DEPTH_UP, "depth-up", "show one level more") \
    ACTION(INLINES, "inlines", "hide or show inline frames", .words = "inlined") \
    ACTION(EXPAND_INLINES, "expand-inlines", "this frame's inline chain, or its hidden calls", \
           .words = "inlined", .views = "tree,source") \
    ACTION(MY_CODE, "my-code", "only my code, or all again", .words = "own mine application library framework noise") \
    ACTION(HIDE, "hide", "hide this function; its caller gets the cost", \
           .words = "remove skip merge", .need = NEED_FUNCTION) \
    ACTION(PRUNE, "prune", "count all that this function calls as its Self", \
           .words = "collapse cut", .need = NEED_FUNCTION) \
    ACTION(ROOT, "root", "start stacks at this function, or at their roots", .words = "subtree zoom") \
    ACTION(GROUP_BY, "group-by", "what a row is: function, line, address, file or DSO", \
           .words = "library module granularity aggregate") \
    ACTION(JOIN_INSTANCES, "join-instances", "one row for all instances of a template or generic", \
           .words = "merge c++ rust") \
    ACTION(SPLIT_BY, "split-by", "split by command, process, thread, CPU, state or field", \
           .words = "per each breakdown separate") \
    ACTION(FOLD_RECURSION, "fold-recursion", "leave out calls that repeat, or show them again", \
           .words = "recursive collapse") \
    ACTION(FULL_NAMES, "full-names", "full or short names", .words = "long demangle signature template arguments") \
    GROUP("Numbers") \
    ACTION(SORT, "sort", "sort the rows another way: by cost, name, change, time", \
           .words = "rank self total ratio longest inclusive exclusive cumulative children", .views = "tree,threads,samples") \
    ACTION(SIDE_BY_SIDE, "side-by-side", "all events side by side, or one again", \
           .words = "compare columns counters ipc", .need = NEED_OTHER_EVENT) \
    ACTION(BIGGEST_CHANGES, "biggest-changes", "in a diff, the biggest changes first, gains too", \
           .words = "compare regression slower faster before after", .need = NEED_DIFF) \
    ACTION(PERCENT_OF_PARENT, "percent-of-parent", "percent of all, or of the parent row", .words = "share") \
    ACTION(RELATIVE, "relative", "percent of all samples, or of the filtered ones", .words = "share") \
    ACTION(PERCENT_LIMIT, "percent-limit", "hide the rows below a percentage", .words = "threshold small minimum") \
    GROUP("Filter") \
    ACTION(DSO_PATTERN, "dso-pattern", "only the programs and libraries that match a pattern", \
           .words = "filter binary module library", .need = NEED_DSOS) \
    ACTION(THIS_DSO, "this-dso", "only this program or library (DSO), or all again", \
           .words = "filter binary module", .need = NEED_DSOS) \
    ACTION(KERNEL, "kernel", "hide or show kernel frames, also those of a wait", .words = "system syscall user") \
    ACTION(THIS_THREAD, "this-thread", "only this row's busiest thread, or all again", \
           .words = "filter tid", .need = NEED_THREADS) \
    ACTION(THIS_COMM, "this-comm", "only this row's busiest command, or all again", \
           .words = "filter process program name", .need = NEED_THREADS) \
    ACTION(IDLE, "idle", "hide or show the threads that only wait for work", \
           .words = "sleep pool noise", .need = NEED_WAITS) \
    ACTION(TIME, "time", "only a range of time, such as 2-3", \
           .words = "filter when zoom period seconds", .need = NEED_TIMES) \
    ACTION(MARK_TIME, "mark-time", "start or end a range of time", \
           .words = "select when", .need = NEED_TIMES, .views = "threads,chart,heatmap") \
    ACTION(ZOOM_IN, "zoom-in", "zoom into the marked time, or around the cursor", \
           .words = "closer detail", .need = NEED_TIMES, .views = "threads,chart,heatmap") \
    ACTION(ZOOM_OUT, "zoom-out", "zoom out of the time again", \
           .words = "wider", .need = NEED_TIMES, .views = "threads,chart,heatmap") \
    ACTION(VS_REST, "vs-rest", "compare the time range or slowest spans with the rest", \
           .words = "diff spike change slower", .need = NEED_TIMES) \
    ACTION(FOCUS, "focus", "only samples with this function on the stack", \
           .words = "filter keep include", .need = NEED_FUNCTION) \
    ACTION(DROP, "drop", "drop samples with this function on the stack", \
           .words = "filter exclude ignore remove", .need = NEED_FUNCTION) \
    ACTION(SYMBOL_PATTERN, "symbol-pattern", "only samples taken in functions that match a pattern", \
           .words = "filter regex grep") \
    ACTION(OPTION, "option", "find any action or option by what it does", .words = "palette command menu set") \
    ACTION(UNDO, "undo", "undo the last change of settings", .words = "back revert") \
    ACTION(CLEAR_FILTERS, "clear-filters", "clear all filters", .words = "reset everything") \
    GROUP("Search and export") \
    ACTION(FIND, "find", "search names and files, also in closed rows", .words = "grep function look") \
    ACTION(FIND_NEXT, "find-next", "the next match") \
    ACTION(FIND_PREVIOUS, "find-previous", "the previous match") \
    ACTION(NEXT_HOT, "next-hot", "the next hottest line, instruction or thread", .views = "source,assembly,chart") \
    ACTION(PREVIOUS_HOT, "previous-hot", "back to the hotter one", .views = "source,assembly,chart") \
    ACTION(COPY, "copy", "copy the name and line to the clipboard (OSC 52)", .words = "yank paste") \
    ACTION(SAVE, "save", "save the view as text, for a ticket", \
           .words = "export print report share colleague bug write file") \
    ACTION(SAVE_ARCHIVE, "save-archive", "save all samples as an archive that opens anywhere", \
           .words = "export share send colleague ticket file") \
    ACTION(EDIT, "edit", "open $VISUAL or $EDITOR at this line", .words = "editor vim emacs") \
    GROUP("Other") \
    ACTION(HELP, "help", "the help", .words = "keys manual marks legend") \
    ACTION(PAUSE, "pause", "pause or resume the screen of a stream", .words = "freeze stop live", .need = NEED_STREAM) \
    ACTION(VIEW_OUTPUT, "view-output", "what the command of record or top has written", \
           .words = "stdout stderr log", .need = NEED_COMMAND) \
    ACTION(REDRAW, "redraw", "redraw the screen") \
    ACTION(SUSPEND, "suspend", "go back to the shell; fg resumes") \
    ACTION(BACK, "back", "back to the previous place") \
    ACTION(CANCEL, "cancel", "cancel long work or a prompt; close the help or the info") \
    ACTION(QUIT, "quit", "leave the view, or quit from the tree", .words = "exit close")
// clang-format on

#define ACTION_CONSTANT(constant, ...) ACTION_##constant,
#define NO_GROUP(heading)

typedef enum { ACTION_NONE, ACTIONS(NO_GROUP, ACTION_CONSTANT) ACTION_COUNT } Action;

static inline bool action_moves_cursor(Action action)
{
    return (action >= ACTION_UP && action <= ACTION_CLOSE_ALL) ||
           (action >= ACTION_FIND_NEXT && action <= ACTION_PREVIOUS_HOT);
}

typedef struct {
    Action action; /* ACTION_NONE in a heading */
    const char *name;
    const char *help;  /* 54 characters fit in the palette, on a screen of 80 */
    const char *words; /* that users may look for it by, other than those of its name and help */
    Need need;
    const char *views; /* the names of those that it works in, with commas between them; NULL for all */
} ActionInfo;

/* Headings and actions, in the order of the help. */
extern const ActionInfo action_table[];
extern const size_t action_table_length;

const ActionInfo *action_info(Action action);
