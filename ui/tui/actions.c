#include "ui/tui/actions.h"

#define HEADING_ROW(heading) {ACTION_NONE, NULL, heading},
#define ACTION_ROW(constant, name, help) {ACTION_##constant, name, help},

const ActionInfo action_table[] = {ACTIONS(HEADING_ROW, ACTION_ROW)};
const size_t action_table_length = ARRAY_LENGTH(action_table);
