#include "model/code/binaries.h"

#include "symbols/dso_files.h"

void binaries_free(Binaries *binaries)
{
    dso_file_set_free(binaries->set);
    binaries->set = NULL;
    vec_free(&binaries->of_dso);
}
