#include "analysis/measure/tools/peak_memory.h"

#include <math.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "common/number.h"
#include "common/text.h"

bool peak_memory_measure(collector_t *collector, const process_t *process, double *bytes,
                         GError **error)
{
    const char *const path = collector_scratch_path(collector, "peak-memory");
    g_autofree char *launcher = home_path("companions/peak-memory");
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    args_add(argv, ARGS(launcher, path));
    args_add(argv, process->argv);
    g_ptr_array_add(argv, NULL);
    process_t launched = *process;
    launched.argv = (const char *const *)argv->pdata;

    *bytes = NAN;
    unlink(path);
    if (!collector_run(collector, &launched, NULL, error))
        return false;
    g_autofree char *kib = text_read(path, MIB, NULL);
    if (kib)
        *bytes = 1024.0 * number_decimal(kib);
    return true;
}
