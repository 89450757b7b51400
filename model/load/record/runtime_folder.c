#include "model/load/record/runtime_folder.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"

#include <fnmatch.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

char *runtime_folder_read(const char *folder, const char *name, Buffer *text)
{
    enum { LONGEST = 16 << 20 };
    AUTO_FREE char *path = folder ? path_join(folder, name) : NULL;
    if (path)
        file_read_whole(path, LONGEST, text);
    return buffer_string(text);
}

static const char *lasting(const char *path)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Interner paths;
    pthread_mutex_lock(&lock);
    const char *kept = intern_string(&paths, path);
    pthread_mutex_unlock(&lock);
    return kept;
}

/* In a shared folder, anyone could have put one beside the recording. */
RuntimeFolder runtime_folder_find(const char *recording)
{
    struct stat of_recording, of_folder;
    bool is_link = lstat(recording, &of_recording) == 0 && S_ISLNK(of_recording.st_mode);
    AUTO_FREE char *real = is_link ? realpath(recording, NULL) : NULL,
                   *path = xprintf("%s" RUNTIME_FOLDER_SUFFIX, real ? real : recording);
    if (stat(recording, &of_recording) != 0 || lstat(path, &of_folder) != 0 ||
        (of_folder.st_uid != of_recording.st_uid && of_folder.st_uid != geteuid()))
        return (RuntimeFolder){0};
    AUTO_BUFFER text = {0};
    char *rest = runtime_folder_read(path, RUNTIME_RECORDING, &text);
    if (!*rest || strtoll(rest, &rest, 10) != of_recording.st_size)
        return (RuntimeFolder){0};
    JfrFiles files = runtime_folder_list_jfr(path);
    AUTO_FREE char *hidden_loops = path_join(path, RUNTIME_HIDDEN_LOOPS);
    const RuntimeFolder found = {lasting(path), strtoll(rest, NULL, 10), files.count > 0,
                                 is_regular_file(hidden_loops)};
    jfr_files_free(&files);
    return found;
}

void runtime_folder_add_notes(const char *folder, Warnings *warnings)
{
    AUTO_BUFFER text = {0};
    for (char *rest = runtime_folder_read(folder, RUNTIME_NOTES, &text), *line; (line = text_next_line(&rest));)
        if (*line)
            warnings_add(warnings, "%s", line);
}

Map runtime_folder_thread_ids(const char *folder)
{
    Map ids = {0};
    AUTO_BUFFER text = {0};
    for (char *rest = runtime_folder_read(folder, RUNTIME_THREADS, &text), *line; (line = text_next_line(&rest));) {
        uint32_t tid = (uint32_t)strtoul(line, &line, 10);
        map_set(&ids, tid, 0, (uint32_t)strtoul(line, NULL, 10) & INT32_MAX);
    }
    return ids;
}

char *runtime_folder_jfr_name(int32_t pid, size_t number)
{
    return number ? xprintf("java-%d.%zu.jfr", pid, number) : xprintf("java-%d.jfr", pid);
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const JfrFile *)a)->path, ((const JfrFile *)b)->path);
}

JfrFiles runtime_folder_list_jfr(const char *folder)
{
    JfrFiles files = {0};
    DIR *listing = folder ? directory_open(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (fnmatch("java-[1-9]*.jfr", entry->d_name, 0) == 0)
            vec_push(&files, (JfrFile){path_join(folder, entry->d_name),
                                       (int32_t)strtol(entry->d_name + strlen("java-"), NULL, 10)});
    if (listing)
        closedir(listing);
    vec_sort(&files, compare_files);
    return files;
}

void jfr_files_free(JfrFiles *files)
{
    vec_foreach (file, files)
        free(file->path);
    vec_free(files);
}
