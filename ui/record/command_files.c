#include "ui/record/command_files.h"

#include "base/file.h"
#include "model/load/file_kind.h"
#include "ui/output_files.h"
#include "ui/record/causes.h"

void command_files_count_as_read(const RecordOptions *options)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (size_t i = 0; i < ARRAY_LENGTH(standard); i++)
        output_spare(standard[i]);
    AUTO_FREE char *program = options->command.count ? find_program(options->command.items[0]) : NULL;
    output_spare(program);
    for (size_t i = 1; i < options->command.count; i++) {
        const char *word = options->command.items[i], *value = strchr(word, '=');
        /* The last word of `record -o bench -- make bench` does not mean the recording of the run before. */
        if (strpbrk(word, "./") || file_kind(word) != KIND_RECORDING)
            output_spare(word);
        output_spare(value ? value + 1 : NULL);
    }
}
