/* What `top` keeps of the stacks that were read from CPython. */
#include "base/file.h"
#include "model/load/record/python_samples.h"
#include "model/load/record/runtime_folder.h"

#include "tests/unit/support/unit.h"

#include <stdio.h>
#include <unistd.h>

enum { EPOCH_TIME = 100, MAIN_TID = 1 };

static void assert_stack(const PythonSamples *samples, const PythonSample *sample)
{
    const PythonNode *leaf = &samples->nodes.items[sample->node], *root = &samples->nodes.items[leaf->caller];
    assert_int_equal(leaf->address, sample->time);
    assert_int_equal(root->address, sample->time + 1);
    assert_int_equal(root->caller, 0);
}

TEST(old_stacks_and_threads_do_not_pile_up)
{
    char folder[] = "/tmp/cgbrowse-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    AUTO_FREE char *path = path_join(folder, RUNTIME_PYTHON_STACKS);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    PythonSamples samples = {0};
    for (unsigned time = EPOCH_TIME; time < 50 * EPOCH_TIME; time += EPOCH_TIME) {
        fprintf(file, "n 0 %x 1\nn 1 %x 0\n", time + 1, time);
        fprintf(file, "s %x %x 2 0 0 0 0\ns %x %x 2 0 0 0 0\nr\n", MAIN_TID, time, time, time);
        fflush(file);
        python_samples_read(&samples, folder);
        python_samples_forget(&samples, 2 * (uint64_t)EPOCH_TIME);
        assert_in_range(samples.nodes.count, 3, 5);
        assert_in_range(samples.threads.count, 2, 3);
        assert_int_equal(vec_last(python_thread_of(&samples, (int32_t)time)).time, time);
        vec_foreach (sample, python_thread_of(&samples, MAIN_TID))
            assert_stack(&samples, sample);
    }
    python_samples_free(&samples);
    fclose(file);
    unlink(path);
    rmdir(folder);
}

RUN(CASE(old_stacks_and_threads_do_not_pile_up))
