/* A notebook, and an archive. */
#include <stdint.h>

#include "analysis/class/documents.h"
#include "analysis/core/files.h"
#include "tests/fuzz/memory_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(memory_file_t) archive = memory_file_new(data, size);
    g_autoptr(arena_t) arena = arena_new();
    document_markdown(arena, archive.path, file_kind("fuzzed.ipynb"), NULL);

    g_autofree char *parent = g_dir_make_tmp("plab-fuzz-XXXXXX", NULL);
    g_autofree char *folder = g_build_filename(parent, "inside", NULL);
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    unpack((shown_path_t){archive.path, "fuzzed"}, folder,
           &(allowance_t){.bytes = MIB, .entries = 20}, left_out, NULL);
    folder_remove(folder);
    const bool was_empty = rmdir(parent) == 0;
    g_assert(was_empty);
    return 0;
}
