#include "symbols/debuginfod.h"

#ifdef HAVE_DEBUGINFOD

#include "base/file.h"
#include "base/mishaps.h"
#include "base/text.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

/* The library brings curl and TLS along, which would slow every start, so it is loaded when first needed. */
#define LOADED(function) ((__typeof__(&(function)))dlsym(library, #function))

static const char servers_variable[] = "DEBUGINFOD_URLS";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *library;
static Progress *watcher;
static bool has_servers, was_cancelled, all_stalled;

/* The request under way is dropped if no server has begun to answer by the deadline. */
static double deadline;
static bool is_overdue;

/* The library would try again after a time-out, twice. Adding a variable is safe only before there are threads. */
__attribute__((constructor)) static void forbid_retries(void)
{
    has_servers = getenv(servers_variable) && *getenv(servers_variable);
    if (has_servers)
        setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
}

/* In seconds, as the library reads it. */
static double time_out(void)
{
    enum { USUAL = 90 };
    const char *text = getenv("DEBUGINFOD_TIMEOUT");
    long seconds = text ? strtol(text, NULL, 10) : USUAL;
    return seconds > 0 ? (double)seconds : INFINITY;
}

static int report_progress(debuginfod_client *client, long done, long total)
{
    (void)total;
    if (watcher && done >= 0)
        watcher->downloaded = (uint64_t)done + 1;
    was_cancelled |= progress_take_cancel(watcher);
    const char *(*answering_url)(debuginfod_client *) = dlsym(library, "debuginfod_get_url"); /* since 0.179 */
    is_overdue |= monotonic_seconds() > deadline && answering_url && !answering_url(client);
    return was_cancelled || is_overdue;
}

/* Returns 0 and sets `path`, or an error number: ETIME if a server kept us waiting. */
static int ask(FetchKind kind, const BuildId *id, const char *source, double patience, char **path)
{
    debuginfod_client *client = LOADED(debuginfod_begin)();
    if (!client)
        return ENOMEM;
    LOADED(debuginfod_set_progressfn)(client, report_progress);
    deadline = monotonic_seconds() + patience;
    is_overdue = false;
    int fd = kind == FETCH_BINARY       ? LOADED(debuginfod_find_executable)(client, id->bytes, id->size, path)
             : kind == FETCH_DEBUG_FILE ? LOADED(debuginfod_find_debuginfo)(client, id->bytes, id->size, path)
                                        : LOADED(debuginfod_find_source)(client, id->bytes, id->size, source, path);
    LOADED(debuginfod_end)(client);
    if (fd >= 0)
        close(fd);
    return fd >= 0 ? 0 : is_overdue ? ETIME : -fd;
}

/* It is asked for a file that cannot exist. The library remembers a miss for all servers, so each gets a new name. */
static bool answers_alone(const char *server, const BuildId *id)
{
    enum { MOST_SECONDS = 3 };
    AUTO_FREE char *name = xprintf("/no-such-file-%.6f", monotonic_seconds()), *path = NULL;
    setenv(servers_variable, server, true);
    return ask(FETCH_SOURCE, id, name, MIN(MOST_SECONDS, time_out() / 2), &path) != ETIME;
}

static void note_stall(const char *server)
{
    const char *password_end = strrchr(server, '@');
    mishap_note("the debuginfod server %s timed out and is not asked again, so names or lines may be missing",
                password_end ? password_end + 1 : server);
}

/* The library asks all servers at once, and does not say which one it waited for. */
static void drop_stalled_servers(const char *listed, const BuildId *id)
{
    AUTO_FREE char *list = xstrdup(listed);
    StringVec servers = {0};
    for (char *rest = NULL, *word = strtok_r(list, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (!starts_with(word, "ima:"))
            vec_push(&servers, word);
    AUTO_FREE bool *answers = xcalloc(servers.count, sizeof *answers);
    size_t answering = 0;
    for (size_t i = 0; i < servers.count && servers.count > 1 && !was_cancelled; i++)
        answering += answers[i] = answers_alone(servers.items[i], id);
    /* If each answers now, one stalled in the middle of a file, and there is no telling which. */
    all_stalled = !answering || answering == servers.count;

    AUTO_BUFFER kept = {0};
    const char *after_last = listed;
    for (size_t i = 0; i < servers.count; i++) {
        const char *start = listed + (servers.items[i] - list);
        bool is_kept = answers[i] && !all_stalled;
        buffer_printf(&kept, "%.*s%s", (int)(start - after_last), after_last, is_kept ? servers.items[i] : "");
        after_last = start + strlen(servers.items[i]);
        if (!is_kept)
            note_stall(servers.items[i]);
    }
    setenv(servers_variable, all_stalled ? listed : buffer_string(&kept), true);
    vec_free(&servers);
}

/* The library cannot be told to look only there. */
static char *downloaded_earlier(FetchKind kind, const BuildId *id)
{
    const char *given = getenv("DEBUGINFOD_CACHE_PATH"), *caches = getenv("XDG_CACHE_HOME");
    AUTO_FREE char *old = path_join(getenv("HOME"), ".debuginfod_client_cache"),
                   *usual = caches && *caches ? path_join(caches, "debuginfod_client")
                                              : path_join(getenv("HOME"), ".cache/debuginfod_client");
    AUTO_FREE char *name = path_join(build_id_text(id).text, kind == FETCH_BINARY ? "executable" : "debuginfo"),
                   *path = path_join(given               ? given
                                     : is_directory(old) ? old
                                                         : usual,
                                     name);
    struct stat status;
    return kind != FETCH_SOURCE && stat(path, &status) == 0 && status.st_size ? xstrdup(path) : NULL;
}

/* Without them the library fails in ways that look like a miss, and it remembers misses. */
static bool has_descriptors_to_spare(void)
{
    enum { NEEDED = 8 };
    int fds[NEEDED], count = 0;
    while (count < NEEDED && (fds[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    for (int i = 0; i < count; i++)
        close(fds[i]);
    if (count < NEEDED)
        mishap_note("too few file descriptors to ask debuginfod, so names or lines may be missing; raise `ulimit -n`");
    return count == NEEDED;
}

static char *fetch(FetchKind kind, const BuildId *id, const char *source)
{
    enum { TRIES = 3, GRACE_SECONDS = 2 };
    if (all_stalled || !has_descriptors_to_spare())
        return downloaded_earlier(kind, id);
    if (!library)
        library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    char *path = NULL;
    int problem = ECONNRESET;
    double started = monotonic_seconds();
    /* Its own time-out should strike first, but does not cover connecting. */
    for (int try = 0; library && problem == ECONNRESET && try < TRIES && monotonic_seconds() - started < time_out();
         try++)
        problem = ask(kind, id, source, time_out() + GRACE_SECONDS, &path);
    if (problem && !was_cancelled && (problem == ETIME || monotonic_seconds() - started >= time_out())) {
        AUTO_FREE char *listed = xstrdup(getenv(servers_variable));
        drop_stalled_servers(listed, id);
    }
    return path;
}

static char *fetch_in_turn(const SearchOptions *options, FetchKind kind, const BuildId *id, const char *source)
{
    pthread_mutex_lock(&lock);
    const char *servers = getenv(servers_variable);
    watcher = options->progress;
    char *path = servers && *servers && !was_cancelled ? fetch(kind, id, source) : NULL;
    if (watcher)
        watcher->downloaded = 0;
    pthread_mutex_unlock(&lock);
    return path;
}

char *debuginfod_fetch(const SearchOptions *options, FetchKind kind, const BuildId *id, const char *source)
{
    if (options->no_debuginfod || !id->size || !has_servers)
        return NULL;
    if (!options->downloads)
        return fetch_in_turn(options, kind, id, source);
    char *path = downloaded_earlier(kind, id);
    return path ? path : downloads_find(options->downloads, fetch_in_turn, kind, id, source);
}

#else

char *debuginfod_fetch(const SearchOptions *options, FetchKind kind, const BuildId *id, const char *source)
{
    (void)options;
    (void)kind;
    (void)id;
    (void)source;
    return NULL;
}

#endif
