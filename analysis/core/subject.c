#include "analysis/core/subject.h"

const char *const workload_names[WORKLOAD_COUNT] = {"mnist", "emnist", "cifar10", "cifar100"};
const char *const build_names[BUILD_COUNT] = {"O0", "O0-pg", "O3", "O3-pg"};
const char *const phase_names[PHASE_COUNT] = {"fc_activate", "fc_calc_grads", "fc_fix_weights"};

cache_geometry_t cache_geometry(const config_t *config, const char *level)
{
    g_autofree char *size = g_strconcat(level, "_kib", NULL);
    g_autofree char *ways = g_strconcat(level, "_ways", NULL);
    return (cache_geometry_t){
        .bytes = config_size(config, "callgrind", size) * 1024,
        .ways = config_size(config, "callgrind", ways),
        .line_bytes = config_size(config, "callgrind", "line_bytes"),
    };
}
