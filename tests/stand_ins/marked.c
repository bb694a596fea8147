/*
 * A program with a marked region, for testing the collectors:
 *
 *     marked PAGES [killed|fails|unmarked]
 *
 * It touches PAGES new pages inside the region and twice as many on either side, which gives a
 * known number of page faults, and then prints a "region", as the proof that it finished.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/probe/region.h"

static void touch_pages(size_t count)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *const memory =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    madvise(memory, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        ((volatile char *)memory)[i * page] = 1;
    munmap(memory, count * page);
}

int main(int argc, char **argv)
{
    const size_t pages = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    const char *const ending = argc > 2 ? argv[2] : "";
    const bool is_marked = strcmp(ending, "unmarked") != 0;
    region_time_t time;
    touch_pages(2 * pages);
    if (is_marked && !region_begin())
        return EXIT_FAILURE;
    touch_pages(pages);
    if (strcmp(ending, "killed") == 0)
        raise(SIGKILL);
    if (is_marked && !region_end(&time))
        return EXIT_FAILURE;
    touch_pages(2 * pages);
    if (strcmp(ending, "fails") == 0)
        return EXIT_FAILURE;
    puts("{\"region\": {}}");
    return EXIT_SUCCESS;
}
