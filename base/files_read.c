#include "base/files_read.h"

#include "base/map.h"
#include "base/text.h"

#include <linux/magic.h>
#include <pthread.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

enum { SHARED = S_IRWXG | S_IRWXO };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Map index_of_file;
static VEC(char *) paths;
static bool has_private;

static uint32_t device_of(const struct stat *file)
{
    return (uint32_t)hash_mix(file->st_dev);
}

void files_read_add_private(void)
{
    pthread_mutex_lock(&lock);
    has_private = true;
    pthread_mutex_unlock(&lock);
}

void files_read_add(int fd, const char *path)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode)) {
        files_read_add_private();
        return;
    }
    struct statfs volume; /* under /proc, a long run reads ever new files */
    if (!file.st_size && fstatfs(fd, &volume) == 0 && volume.f_type == PROC_SUPER_MAGIC)
        return;
    pthread_mutex_lock(&lock);
    if (map_intern(&index_of_file, file.st_ino, device_of(&file), vec_next_index(&paths)) == paths.count)
        vec_push(&paths, xstrdup(path));
    pthread_mutex_unlock(&lock);
}

bool files_read_include(const struct stat *file)
{
    pthread_mutex_lock(&lock);
    bool is_read = map_get(&index_of_file, file->st_ino, device_of(file)) != NONE;
    pthread_mutex_unlock(&lock);
    return is_read;
}

/* Who has the right whose bit for others is `right`. The mode does not tell whom an access control list shuts out. */
static mode_t who_may(const char *path, mode_t right, gid_t group)
{
    struct stat file;
    if (stat(path, &file) != 0 || getxattr(path, "system.posix_acl_access", NULL, 0) > 0 ||
        !(file.st_mode & right << 3))
        return 0;
    return file.st_mode & right ? SHARED : file.st_gid == group ? S_IRWXG : 0;
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return starts_with(path, folder) && (!path[length] || path[length] == '/');
}

/* The folders above both shut the same people out of both. */
static mode_t who_may_read(const char *path, const char *other_folder, gid_t group)
{
    AUTO_FREE char *real = realpath(path, NULL);
    mode_t mode = real ? who_may(real, S_IROTH, group) : 0;
    for (char *slash; mode && (slash = strrchr(real, '/')) > real;) {
        *slash = '\0';
        if (is_within(other_folder, real))
            break;
        mode &= who_may(real, S_IXOTH, group);
    }
    return mode;
}

mode_t files_read_shared_mode(const char *folder, gid_t group)
{
    AUTO_FREE char *real = realpath(folder, NULL);
    pthread_mutex_lock(&lock);
    mode_t mode = has_private || !real ? 0 : SHARED;
    for (size_t i = 0; mode && i < paths.count; i++)
        mode &= who_may_read(paths.items[i], real, group);
    pthread_mutex_unlock(&lock);
    return mode;
}
