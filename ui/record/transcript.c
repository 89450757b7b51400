#include "ui/record/transcript.h"

#include "base/text.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { KEPT = 64 << 10, ESCAPE = 27 };

struct Transcript {
    _Atomic uint64_t size; /* of all that was ever added */
    char ring[2 * KEPT];   /* with room for the writer to go on while the reader copies */
};

Transcript *transcript_new(void)
{
    void *shared = mmap(NULL, sizeof(Transcript), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        out_of_memory();
    return shared;
}

void transcript_free(Transcript *transcript)
{
    if (transcript)
        munmap(transcript, sizeof *transcript);
}

void transcript_add(Transcript *transcript, const char *bytes, size_t size)
{
    uint64_t end = transcript->size;
    for (size_t i = 0; i < size; i++)
        transcript->ring[end++ % sizeof transcript->ring] = bytes[i];
    transcript->size = end;
}

void transcript_clear(Transcript *transcript)
{
    transcript->size = 0;
}

bool transcript_has_text(const Transcript *transcript)
{
    return transcript && transcript->size;
}

/* The last byte of the escape sequence that starts at `at`: a control sequence, a title or link, or a short one. */
static const char *end_of_sequence(const char *at)
{
    const char *end = at + 1;
    if (*end == '[')
        end += 1 + strspn(end + 1, "0123456789:;<=>? !\"#$%&'()*+,-./");
    else if (*end == ']')
        end += strcspn(end, "\a\033");
    else
        end += strspn(end, " !\"#$%&'()*+,-./");
    end += *end == ESCAPE;
    return *end ? end : end - 1;
}

/* Colours go, and of a progress bar only its last state stays. */
static void add_line(const char *line, Buffer *text)
{
    enum { TAB_STOP = 8 };
    AUTO_BUFFER plain = {0};
    for (bool starts_over = false; *line; line++) {
        if (*line == ESCAPE) {
            line = end_of_sequence(line);
            continue;
        }
        plain.count = starts_over && *line != '\r' ? 0 : plain.count;
        starts_over = *line == '\r';
        if (*line == '\t')
            buffer_repeat(&plain, ' ', TAB_STOP - plain.count % TAB_STOP);
        else if (!starts_over)
            vec_push(&plain, *line);
    }
    buffer_add_safe(text, buffer_string(&plain));
    buffer_add(text, "\n");
}

bool transcript_read(const Transcript *transcript, Buffer *text)
{
    uint64_t end = transcript->size, start = end - MIN(end, KEPT);
    AUTO_BUFFER bytes = {0};
    for (uint64_t at = start; at < end; at++)
        if (transcript->ring[at % sizeof transcript->ring])
            vec_push(&bytes, transcript->ring[at % sizeof transcript->ring]);
    char *rest = buffer_string(&bytes), *first_end = strchr(rest, '\n');
    rest = start && first_end && first_end[1] ? first_end + 1 : rest;
    while (rest && *rest)
        add_line(strsep(&rest, "\n"), text);
    return start;
}
