/* The actions that mean the same in every view. */
#pragma once

#include "ui/tui/app.h"

void command_run(App *app, Action action);
