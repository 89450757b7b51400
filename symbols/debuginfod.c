#include "symbols/debuginfod.h"

#ifdef HAVE_DEBUGINFOD

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>
#include <unistd.h>

/* The library brings curl and TLS along, which would slow every start, so it is loaded when first needed. */
#define LOADED(function) ((__typeof__(&(function)))dlsym(library, #function))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *library;
static Progress *watcher;
static bool gave_up;

static int report_progress(debuginfod_client *client, long done, long total)
{
    (void)client;
    (void)total;
    if (watcher && done >= 0)
        watcher->downloaded = (uint64_t)done + 1;
    gave_up |= progress_take_cancel(watcher);
    return gave_up;
}

static char *fetch(FetchKind kind, const BuildId *id, const char *source)
{
    debuginfod_client *client = LOADED(debuginfod_begin)();
    if (!client)
        return NULL;
    LOADED(debuginfod_set_progressfn)(client, report_progress);
    char *path = NULL;
    int fd = kind == FETCH_BINARY       ? LOADED(debuginfod_find_executable)(client, id->bytes, id->size, &path)
             : kind == FETCH_DEBUG_FILE ? LOADED(debuginfod_find_debuginfo)(client, id->bytes, id->size, &path)
                                        : LOADED(debuginfod_find_source)(client, id->bytes, id->size, source, &path);
    LOADED(debuginfod_end)(client);
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}

char *debuginfod_fetch(const SearchOptions *options, FetchKind kind, const BuildId *id, const char *source)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (options->no_debuginfod || !id->size || !servers || !*servers)
        return NULL;
    pthread_mutex_lock(&lock);
    if (!library)
        library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    watcher = options->progress;
    char *path = library && !gave_up ? fetch(kind, id, source) : NULL;
    if (watcher)
        watcher->downloaded = 0;
    pthread_mutex_unlock(&lock);
    return path;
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
