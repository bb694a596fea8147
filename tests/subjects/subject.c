/*
 * A user's program for the tests of `plab profile`: `subject MODE [TURNS]`. It calls `step` TURNS
 * times from `work`, holds a million bytes, and then behaves as MODE says.
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "analysis/probe/plab_region.h"

static volatile double sum;
static char *volatile block;

static void step(void)
{
    for (int i = 0; i < 20; i++)
        sum += 1.0;
}

static void work(long turns)
{
    for (long i = 0; i < turns; i++)
        step();
}

static void use_large_frame(void)
{
    volatile char frame[4 << 20];
    for (size_t i = 0; i < sizeof frame; i += 4096)
        frame[i] = 1;
}

// NOLINTBEGIN(clang-analyzer-*)
int main(int argc, char **argv)
{
    const char *const mode = argc > 1 ? argv[1] : "";
    block = malloc(1000000);
    work(argc > 2 ? strtol(argv[2], NULL, 10) : 50000);
    if (strcmp(mode, "marks") == 0) {
        plab_region_begin();
        work(30000);
        plab_region_end();
    }
    for (int child = 0; child < 2 && strcmp(mode, "forks") == 0; child++) {
        if (fork() == 0) {
            work(1000);
            return EXIT_SUCCESS;
        }
        wait(NULL);
    }
    if (strcmp(mode, "forks") == 0) {
        char *const missing[] = {(char[]){"no-such-helper"}, NULL};
        posix_spawnp(NULL, *missing, NULL, NULL, missing, missing + 1);
        work(1);
        if (vfork() == 0)
            _exit(0);
    }
    if (strcmp(mode, "stack") == 0)
        use_large_frame();
    if (strcmp(mode, "leaks") != 0)
        free(block);
    block = NULL;
    if (strcmp(mode, "crashes") == 0)
        *(volatile char *)block = 1;
    if (strcmp(mode, "hangs") == 0)
        pause();
    if (strcmp(mode, "reads") == 0)
        return getchar() - '0';
    if (strcmp(mode, "fails") == 0)
        fputs("<b>no such *file*</b>\n", stderr);
    return strcmp(mode, "fails") == 0 ? 7 : EXIT_SUCCESS;
}
// NOLINTEND(clang-analyzer-*)
