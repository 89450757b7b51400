/* The shells' completion scripts, made from the option table. share/completions keeps a copy for packages. */
#pragma once

#include "ui/options.h"

void completion_script(Shell shell, Buffer *text);
