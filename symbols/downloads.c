#include "symbols/downloads.h"

#include "base/buffer.h"

#include <pthread.h>
#include <signal.h>

typedef struct {
    Fetcher *fetcher;
    FetchKind kind;
    BuildId id;
    const char *source;
    char *path; /* NULL unless it has come */
} Download;

struct Downloads {
    pthread_mutex_t lock;
    Interner keys, sources;
    VEC(Download) queue;
    size_t done, told;
    Progress progress;
    pthread_t thread;
    bool has_thread, is_working, is_closing;
};

Downloads *downloads_new(void)
{
    return xmemdup(&(Downloads){.lock = PTHREAD_MUTEX_INITIALIZER}, sizeof(Downloads));
}

void downloads_free(Downloads *downloads)
{
    pthread_mutex_lock(&downloads->lock);
    downloads->is_closing = true;
    pthread_mutex_unlock(&downloads->lock);
    cancel_request(&downloads->progress.cancel);
    if (downloads->has_thread)
        pthread_join(downloads->thread, NULL);
    vec_foreach (download, &downloads->queue)
        free(download->path);
    vec_free(&downloads->queue);
    interner_free(&downloads->keys);
    interner_free(&downloads->sources);
    free(downloads);
}

static void *work(void *argument)
{
    Downloads *downloads = argument;
    const SearchOptions options = {.progress = &downloads->progress};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_mutex_lock(&downloads->lock);
    while (downloads->done < downloads->queue.count && !downloads->is_closing) {
        Download download = downloads->queue.items[downloads->done];
        pthread_mutex_unlock(&downloads->lock);
        char *path = download.fetcher(&options, download.kind, &download.id, download.source);
        pthread_mutex_lock(&downloads->lock);
        downloads->queue.items[downloads->done++].path = path;
    }
    downloads->is_working = false;
    pthread_mutex_unlock(&downloads->lock);
    return NULL;
}

char *downloads_find(Downloads *downloads, Fetcher *fetcher, FetchKind kind, const BuildId *id, const char *source)
{
    AUTO_BUFFER key = {0};
    buffer_printf(&key, "%d %s %s", kind, build_id_text(id).text, source ? source : "");
    pthread_mutex_lock(&downloads->lock);
    uint32_t index = intern(&downloads->keys, key.items, key.count);
    if (index == downloads->queue.count)
        vec_push(&downloads->queue, (Download){fetcher, kind, *id, intern_string(&downloads->sources, source), NULL});
    if (!downloads->is_working && downloads->done < downloads->queue.count) {
        if (downloads->has_thread)
            pthread_join(downloads->thread, NULL);
        downloads->has_thread = downloads->is_working = pthread_create(&downloads->thread, NULL, work, downloads) == 0;
    }
    char *path = downloads->queue.items[index].path ? xstrdup(downloads->queue.items[index].path) : NULL;
    pthread_mutex_unlock(&downloads->lock);
    return path;
}

bool downloads_take_arrival(Downloads *downloads, BuildId *id)
{
    pthread_mutex_lock(&downloads->lock);
    while (downloads->told < downloads->done && !downloads->queue.items[downloads->told].path)
        downloads->told++;
    const Download *download = downloads->told < downloads->done ? &downloads->queue.items[downloads->told++] : NULL;
    if (download)
        *id = download->kind == FETCH_SOURCE ? (BuildId){0} : download->id;
    pthread_mutex_unlock(&downloads->lock);
    return download;
}
