#include "tests/support/kernels.h"

const char *kernel_edited(const char *folder, const char *name, const char *from, const char *to)
{
    g_autoptr(GString) code = g_string_new("#include <stdio.h>\n#include <stdlib.h>\n");
    g_string_append(code, read_text(source_file("labs/race"), "textbook.c"));
    require(g_string_replace(code, from, to, 1) == 1);
    return write_text(folder, name, code->str);
}

const char *race_settings(const char *more)
{
    g_autofree char *text =
        g_strconcat("[race]\nrounds = 8\nrun_s = 0.0005\nsampled_s = 0.15\n", more, "\n", NULL);
    return write_text(scratch_dir(), "race.ini", text);
}
