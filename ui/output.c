#include "ui/output.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { ENOUGH = 1 << 17 };

bool output_open(Output *output, const char *path, OutputKind kind, Error *error)
{
    *output = (Output){.fd = STDOUT_FILENO};
    if (!path || text_equal(path, "-") || text_equal(path, "/dev/stdout"))
        return true;
    if (access(path, F_OK) == 0 && !is_regular_file(path)) {
        output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else {
        AUTO_FREE char *real = realpath(path, NULL);
        if (!output_may_replace(real ? real : path, kind, error))
            return false;
        output->path = xstrdup(real ? real : path);
        output->fd = new_file_open(&output->file, output->path, kind) ? output->file.fd : -1;
    }
    if (output->fd >= 0)
        return true;
    error_set(error, "cannot write %s: %s", path, strerror(errno));
    output_abandon(output);
    return false;
}

static void write_out(Output *output, Buffer *text)
{
    if (!output->problem && !file_write_all(output->fd, text->items, text->count))
        output->problem = errno;
    text->count = 0;
}

bool output_write(Output *output, Buffer *text)
{
    if (output->text.count + text->count < ENOUGH) {
        vec_append(&output->text, text->items, text->count);
        text->count = 0;
        return !output->problem;
    }
    write_out(output, &output->text);
    write_out(output, text);
    return !output->problem;
}

bool output_drain(Output *output)
{
    if (output->text.count >= ENOUGH)
        write_out(output, &output->text);
    return !output->problem;
}

void output_abandon(Output *output)
{
    if (output->path)
        new_file_close(&output->file);
    else if (output->fd > STDERR_FILENO)
        close(output->fd);
    free(output->path);
    vec_free(&output->text);
}

bool output_finish(Output *output, Error *error)
{
    write_out(output, &output->text);
    bool good = output->problem ? output->problem == EPIPE ||
                                      fail(error, "cannot write %s: %s", output->path ? output->path : "the output",
                                           strerror(output->problem))
                                : !output->path || new_file_replace(&output->file, output->path, error);
    output_abandon(output);
    return good;
}

char *output_save(const Buffer *bytes, const char *extension, OutputKind kind, Error *error)
{
    NewFile file;
    char *path = xprintf("cgbrowse.0.%s", extension);
    bool good = new_file_open(&file, ".", kind) && file_write_all(file.fd, bytes->items, bytes->count);
    for (unsigned number = 1; good && !new_file_add(&file, path) && (good = errno == EEXIST); number++) {
        free(path);
        path = xprintf("cgbrowse.%u.%s", number, extension);
    }
    if (!good) {
        error_set(error, "cannot write %s: %s", path, strerror(errno));
        free(path);
    }
    new_file_close(&file);
    return good ? path : NULL;
}

void tell_user(const char *kind, const char *text)
{
    AUTO_BUFFER line = {0};
    buffer_printf(&line, "cgbrowse: %s", kind);
    buffer_add_safe(&line, text);
    buffer_add(&line, "\n");
    file_write_all(STDERR_FILENO, line.items, line.count);
}

void tell_warnings(const Warnings *warnings)
{
    enum { MOST_WARNINGS = 12 };
    for (size_t i = 0; i < MIN(warnings->count, MOST_WARNINGS); i++)
        tell_user("warning: ", warnings->items[i]);
    if (warnings->count > MOST_WARNINGS) {
        AUTO_FREE char *rest = xprintf("and %zu more, which `cgbrowse doctor` lists", warnings->count - MOST_WARNINGS);
        tell_user("warning: ", rest);
    }
}
