#include "ui/tui/actions.h"

#define HEADING_ROW(heading) {.action = ACTION_NONE, .help = (heading)},
#define ACTION_ROW(constant, its_name, ...) {.action = ACTION_##constant, .name = (its_name), .help = __VA_ARGS__},

const ActionInfo action_table[] = {ACTIONS(HEADING_ROW, ACTION_ROW)};
const size_t action_table_length = ARRAY_LENGTH(action_table);

const ActionInfo *action_info(Action action)
{
    const ActionInfo *info = action_table;
    while (info->action != action)
        info++;
    return info;
}
