/*
 * plab_region.h: limits `plab profile` to a part of your program. For C and C++, with gcc or clang.
 *
 *     #include <plab_region.h>
 *
 *     read_input();
 *     plab_region_begin();
 *     solve();
 *     plab_region_end();
 *
 * There is nothing to link, and outside plab the marks do nothing. A region covers every thread of
 * its process. Regions may nest, and several add up.
 */
#ifndef PLAB_REGION_H
#define PLAB_REGION_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* No signal has these numbers: raise() refuses them, unless plab's sampler is there to hear. */
    PLAB_MARK_BEGIN = 0x504c01,
    PLAB_MARK_END = 0x504c02,

    /* callgrind's requests to start and to stop instrumenting. */
    PLAB_CALLGRIND_START = 0x43540004,
    PLAB_CALLGRIND_STOP = 0x43540005,

    PLAB_PERF_PATIENCE_MS = 10000,
};

/* Rotations that add up to nothing: a CPU ignores them, and valgrind takes them for a request. */
static __inline__ __attribute__((always_inline)) void plab_tell_valgrind(unsigned long request)
{
    volatile unsigned long words[6] = {0, 0, 0, 0, 0, 0};
    words[0] = request;
#if defined(__x86_64__)
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi\n\t"
                     "xchgq %%rbx, %%rbx"
                     :
                     : "a"(words)
                     : "rdx", "cc", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("mov x4, %0\n\t"
                     "ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61\n\t"
                     "orr x10, x10, x10"
                     :
                     : "r"(words)
                     : "x3", "x4", "cc", "memory");
#endif
    (void)words;
}

/* Tells the sampler, and leaves the file by which plab learns that there is a region. */
static __inline__ void plab_tell_sampler(int mark)
{
    const char *const seen = getenv("PLAB_REGION_SEEN");
    if (seen && access(seen, F_OK) != 0) {
        const int file = open(seen, O_WRONLY | O_CREAT, 0600);
        if (file >= 0)
            close(file);
    }
    if (getenv("PLAB_SAMPLER_LOG"))
        raise(mark);
}

/* "enable\n" or "disable\n" to `perf stat --control`, if it is there. 0 if it does not answer. */
static __inline__ int plab_tell_perf(const char *command)
{
    const char *const control_path = getenv("PLAB_PERF_CONTROL");
    const char *const ack_path = getenv("PLAB_PERF_ACK");
    struct pollfd reply;
    char text[16];
    int control;
    int is_heard;
    if (!control_path || !ack_path)
        return 1;
    /* Read-write, so that opening never waits for a perf that has died. */
    control = open(control_path, O_RDWR);
    reply.fd = open(ack_path, O_RDWR);
    reply.events = POLLIN;
    is_heard = control >= 0 && reply.fd >= 0 && write(control, command, strlen(command)) > 0 &&
               poll(&reply, 1, PLAB_PERF_PATIENCE_MS) == 1 &&
               read(reply.fd, text, sizeof text) >= 3 && memcmp(text, "ack", 3) == 0;
    close(control);
    close(reply.fd);
    return is_heard;
}

/* Weak, so that all files of a program share one. */
extern int plab_region_depth;
__attribute__((weak)) int plab_region_depth; /* NOLINT(misc-definitions-in-headers) */

static __inline__ void plab_region_begin(void)
{
    const int saved_errno = errno;
    if (__atomic_fetch_add(&plab_region_depth, 1, __ATOMIC_SEQ_CST) != 0)
        return;
    /* All of the program is wanted: one level more, so that the region never ends. */
    if (getenv("PLAB_NO_REGION")) {
        __atomic_fetch_add(&plab_region_depth, 1, __ATOMIC_SEQ_CST);
        return;
    }
    plab_tell_sampler(PLAB_MARK_BEGIN);
    plab_tell_perf("enable\n");
    errno = saved_errno;
    plab_tell_valgrind(PLAB_CALLGRIND_START);
}

static __inline__ void plab_region_end(void)
{
    int saved_errno;
    if (__atomic_sub_fetch(&plab_region_depth, 1, __ATOMIC_SEQ_CST) != 0)
        return;
    plab_tell_valgrind(PLAB_CALLGRIND_STOP);
    saved_errno = errno;
    plab_tell_perf("disable\n");
    plab_tell_sampler(PLAB_MARK_END);
    errno = saved_errno;
}

#endif
