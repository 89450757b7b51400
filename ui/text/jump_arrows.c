#include "ui/text/jump_arrows.h"

/* A longer line would never have both ends near the screen. */
enum { LONGEST_ARROW = 200 };

static uint32_t length_of(const Jump *jump)
{
    return MAX(jump->from, jump->to) - MIN(jump->from, jump->to);
}

static int shortest_first(const void *left, const void *right)
{
    const Jump *a = left, *b = right;
    return length_of(a) != length_of(b) ? COMPARE(length_of(a), length_of(b)) : COMPARE(a->from, b->from);
}

/* Its column, the nearest to the code that is free; or -1. */
static int free_lane(const ArrowRow *rows, uint32_t first, uint32_t last)
{
    for (int lane = ARROW_LANES - 1; lane >= 0; lane--) {
        uint32_t row = first;
        while (row <= last && strchr(" -", rows[row].text[lane]))
            row++;
        if (row > last)
            return lane;
    }
    return -1;
}

static void draw_end(ArrowRow *row, int lane, char corner)
{
    row->text[lane] = corner;
    while (++lane < ARROW_WIDTH)
        if (row->text[lane] == ' ')
            row->text[lane] = '-';
}

ArrowRow *jump_arrows(Jumps *jumps, size_t row_count)
{
    ArrowRow *rows = xcalloc(row_count, sizeof *rows);
    for (size_t row = 0; row < row_count; row++)
        memset(rows[row].text, ' ', ARROW_WIDTH);
    vec_sort(jumps, shortest_first);
    vec_foreach (jump, jumps) {
        uint32_t first = MIN(jump->from, jump->to), last = MAX(jump->from, jump->to);
        int lane = first < last && last - first <= LONGEST_ARROW ? free_lane(rows, first, last) : -1;
        if (lane >= 0) {
            for (uint32_t row = first + 1; row < last; row++)
                rows[row].text[lane] = '|';
            draw_end(&rows[first], lane, ',');
            draw_end(&rows[last], lane, '`');
        } else {
            rows[jump->from].text[ARROW_LANES] = jump->to > jump->from ? 'v' : '^';
        }
    }
    vec_foreach (jump, jumps)
        rows[jump->to].text[ARROW_LANES] = '>';
    return rows;
}
