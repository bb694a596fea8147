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
        g_strconcat("[race]\nrounds = 8\nmodelled = 0\nsampled_s = 0.15\n", more, "\n", NULL);
    return write_text(scratch_dir(), "race.ini", text);
}

const char *transpose_lab(const char *more)
{
    const char *const lab = scratch_dir();
    write_text(lab, "transpose.c", TRANSPOSE " { " BY_ROWS " }\n");
    write_text(lab, "private/transpose.c", TRANSPOSE " { " BY_TILES " }\n");
    write_text(lab, "driver.c",
               "#include <plab_exercise.h>\n" TRANSPOSE ";\n"
               "_Alignas(4096) int a[64 * 64], b[64 * 64];\n"
               "int main(int argc, char **argv) {\n"
               "    const int n = atoi(argv[1]);\n"
               "    plab_seed(argv[argc - 1]);\n"
               "    for (int i = 0; i < n * n; i++) a[i] = (int)(plab_random() % 1000);\n"
               "    plab_begin(); transpose(n, a, b); plab_end();\n"
               "    plab_result_ints(\"b\", b, (size_t)(n * n));\n"
               "}\n");
    g_autofree char *settings =
        g_strconcat("[lab]\nname = turn\n[exercise turn]\nedit = transpose.c\n"
                    "build = cc -O1 -o run driver.c {file}\n"
                    "run = ./run {size} {seed}\nsizes = 32\nchecks = 5\n",
                    more, "\n", NULL);
    write_text(lab, "lab.ini", settings);
    return lab;
}
