/* JavaScript names its sources by URL. */
#pragma once

/* The path of a file: URL, and anything else as it is. In new memory; NULL stays NULL. */
char *path_of_url(const char *url);
