#include "ui/record/runtimes/setup.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/file_kind.h"
#include "ui/record/causes.h"
#include "ui/record/runtimes/runtime.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

bool python_is_asked_for_perf(const char *words)
{
    return strstr(words, "-X perf") || strstr(words, "-Xperf");
}

bool node_is_asked_for_log(const char *words)
{
    static const char *const flags[] = {"prof ",        "prof-",     "log ",         "logfile",      "log-all",
                                        "log-code",     "log-deopt", "log-feedback", "log-function", "log-ic",
                                        "log-internal", "log-maps",  "log-source",   "log-timer"};
    AUTO_FREE char *text = xprintf("%s ", words);
    for (char *underscore = text; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    for (const char *at = text; (at = strstr(at, " --")); at++)
        for (size_t i = 0; i < ARRAY_LENGTH(flags); i++)
            if (starts_with(at + strlen(" --"), flags[i]))
                return true;
    return false;
}

/* With perf support each call is one of C's too, and CPython's fixed limit on those then ends a deep recursion. */
static bool may_recurse_deeply(const RecordOptions *options, const char *text)
{
    AUTO_BUFFER scripts = {0};
    command_add_scripts(options, ".py", &scripts);
    return strstr(text, "setrecursionlimit") || strstr(buffer_string(&scripts), "setrecursionlimit");
}

/* 3.12 knows only the first. Later ones prefer the second, whose stacks can be unwound without frame pointers. */
static void set_up_python(RuntimeSetup *setup, const RecordOptions *options, const char *text, Warnings *notes)
{
    if (getenv("PYTHONPERFSUPPORT") || getenv("PYTHON_PERF_JIT_SUPPORT") || python_is_asked_for_perf(text))
        return;
    if (may_recurse_deeply(options, text)) {
        warnings_add(notes, "Python is not set up, as that would undo setrecursionlimit; to risk it, give it -X perf");
        return;
    }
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

static bool is_node(const char *program)
{
    return list_contains("node,nodejs", path_base(program));
}

/* Node does not start with an option that it does not take. A script in its place could do anything, and is not tried.
 */
static bool node_takes(const RecordOptions *options, char *variable)
{
    AUTO_FREE char *node = find_program(is_node(options->command.items[0]) ? options->command.items[0] : "node");
    if (!node || file_kind(node) != KIND_ELF)
        return true;
    char env[] = "env", version[] = "--version", *words[] = {env, variable, node, version, NULL};
    posix_spawn_file_actions_t silence;
    posix_spawn_file_actions_init(&silence);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&silence, fd, "/dev/null", O_RDWR, 0);
    pid_t trial;
    int status = 0;
    if (posix_spawnp(&trial, env, &silence, NULL, words, environ) == 0)
        waitpid(trial, &status, 0);
    posix_spawn_file_actions_destroy(&silence);
    return !status;
}

/* These flags make V8 open a log in its working folder, and print it on standard output if it cannot. NODE_OPTIONS does
 * not take the flags that turn the log off. */
static void set_up_node(RuntimeSetup *setup, const RecordOptions *options, const char *text, Warnings *notes)
{
    static const char *const without_log[] = {"--perf-basic-prof", "--interpreted-frames-native-stack",
                                              "--no-logfile-per-isolate", "--logfile=/dev/null"};
    const char *given = getenv("NODE_OPTIONS");
    given = given ? given : "";
    if (strstr(given, "--jitless") || strstr(text, "--jitless"))
        return;
    if (!may_work_in_read_only_folder(options, text)) {
        AUTO_FREE char *variable =
            xprintf("NODE_OPTIONS=%s%s--perf-prof --interpreted-frames-native-stack", given, *given ? " " : "");
        if ((setup->sets_node = node_takes(options, variable)))
            vec_push(&setup->variables, xstrdup(variable));
        else if (target_may_run(options, RUNS_NODE))
            warnings_add(notes, "this Node is too old to be set up: run `node --perf-prof`");
    } else if (is_node(options->command.items[0]) && !node_is_asked_for_log(text)) {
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
    set_up_python(&setup, options, buffer_string(&text), notes);
    return setup;
}

void runtime_setup_free(RuntimeSetup *setup)
{
    vec_foreach (variable, &setup->variables)
        free(*variable);
    vec_free(&setup->variables);
    vec_free(&setup->arguments);
}
