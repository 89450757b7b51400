/* Why an action cannot be used here, and what to do or to record for it. */
#pragma once

#include "ui/tui/app.h"

/* False, with the reason, if the recording or the screen lacks it. It does no long work. */
bool need_is_met(const App *app, Need need, Error *reason);

/* That of the view, or in the help that of the one which it was opened from. */
const ViewType *view_behind_help(const App *app);
bool action_works_in(const ActionInfo *info, const ViewType *type);

/* False, with the reason, if its need is not met or it belongs to other views. */
bool action_applies(const App *app, Action action, Error *reason);
