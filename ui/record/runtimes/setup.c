#include "ui/record/runtimes/setup.h"

#include "base/file.h"
#include "base/text.h"
#include "ui/record/causes.h"
#include "ui/record/runtimes/runtime.h"

#include <unistd.h>

bool python_is_asked_for_perf(const char *words)
{
    return strstr(words, "-X perf") || strstr(words, "-Xperf");
}

/* 3.12 knows only the first. Later ones prefer the second, whose stacks can be unwound without frame pointers. */
static void set_up_python(RuntimeSetup *setup, const char *text)
{
    if (getenv("PYTHONPERFSUPPORT") || getenv("PYTHON_PERF_JIT_SUPPORT") || python_is_asked_for_perf(text))
        return;
    vec_push(&setup->variables, xstrdup("PYTHONPERFSUPPORT=1"));
    vec_push(&setup->variables, xstrdup("PYTHON_PERF_JIT_SUPPORT=1"));
    setup->sets_python = true;
}

static bool is_read_only(const char *folder)
{
    return is_directory(folder) &&
           (access(folder, W_OK) != 0 || starts_with(folder, "/proc") || starts_with(folder, "/sys"));
}

/* Where a script computes the folder that it goes to, that is most often its own. */
static bool may_work_in_read_only_folder(const RecordOptions *options, const char *text)
{
    AUTO_FREE char *program = find_program(options->command.items[0]), *real = program ? realpath(program, NULL) : NULL,
                   *home = path_directory(real ? real : "."), *copy = xstrdup(text), *here = realpath(".", NULL);
    bool may = !here || is_read_only(here), follows_cd = false;
    for (char *rest = copy, *word; !may && (word = strsep(&rest, " \t\r\n\"';&|()"));) {
        if (!*word)
            continue;
        may = follows_cd && is_read_only(strpbrk(word, "$`") ? home : word);
        follows_cd = list_contains("cd,pushd,-C,--chdir,--prefix,--cwd", word);
    }
    return may;
}

/* These flags make V8 open a log in its working folder, and print it on standard output if it cannot. NODE_OPTIONS does
 * not take the flags that turn the log off. */
static void set_up_node(RuntimeSetup *setup, const RecordOptions *options, const char *text, Warnings *notes)
{
    static const char *const without_log[] = {"--perf-basic-prof", "--interpreted-frames-native-stack",
                                              "--no-logfile-per-isolate", "--logfile=/dev/null"};
    const char *given = getenv("NODE_OPTIONS") ? getenv("NODE_OPTIONS") : "";
    if (strstr(given, "--jitless") || strstr(text, "--jitless"))
        return;
    if (!may_work_in_read_only_folder(options, text)) {
        vec_push(&setup->variables,
                 xprintf("NODE_OPTIONS=%s%s--perf-prof --interpreted-frames-native-stack", given, *given ? " " : ""));
        setup->sets_node = true;
    } else if (list_contains("node,nodejs", path_base(options->command.items[0])) && !strstr(text, " --log")) {
        vec_append(&setup->arguments, without_log, ARRAY_LENGTH(without_log));
        setup->sets_node = true;
    } else if (target_may_run(options, RUNS_NODE)) {
        warnings_add(notes, "JavaScript gets no names in a folder that Node cannot write: run `node --perf-basic-prof "
                            "--no-logfile-per-isolate --logfile=/dev/null`");
    }
}

RuntimeSetup runtime_setup_choose(const RecordOptions *options, Warnings *notes)
{
    RuntimeSetup setup = {0};
    if (options->no_setup || !options->command.count)
        return setup;
    AUTO_BUFFER text = {0};
    command_text(options, &text);
    set_up_node(&setup, options, buffer_string(&text), notes);
    set_up_python(&setup, buffer_string(&text));
    return setup;
}

void runtime_setup_free(RuntimeSetup *setup)
{
    vec_foreach (variable, &setup->variables)
        free(*variable);
    vec_free(&setup->variables);
    vec_free(&setup->arguments);
}
