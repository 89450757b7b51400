#include "symbols/jit_map.h"

#include "base/file.h"
#include "base/limits.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Anyone can write to /tmp, and so put names of their choice, or a link to a secret, on another user's profile. The
 * sticky bit keeps them from replacing a file once it has passed. */
void jit_map_load(DsoFiles *dso)
{
    const SearchOptions *search = dso->target->search;
    AUTO_FREE char *name = xprintf("/tmp/perf-%d.map", dso->origin.pid), *path = search_rooted(search, name);
    paths_add(&dso->tried, xstrdup(path));
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && !search->force && strcmp(path, name) == 0 && status.st_uid && status.st_uid != geteuid()) {
        dso_set_problem(dso, DSO_REFUSED, xprintf("%s belongs to another user; --force trusts it", path));
    } else if (!exists || !file_read_whole(path, LIMIT_SYMBOL_LIST_SIZE, &dso->symbols.text)) {
        dso_set_problem(dso, DSO_MISSING, xprintf("%s: %s", path, file_problem(errno)));
    } else {
        symbol_table_add_jit_map(&dso->symbols);
        if (dso->symbols.text.count && !dso->symbols.symbols.count)
            dso_set_problem(dso, DSO_REFUSED, xprintf("%s has no line of the form START SIZE NAME", path));
    }
}
