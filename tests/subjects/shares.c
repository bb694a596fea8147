/*
 * Programs whose shares are known, for the sampler's tests and its benchmark:
 *
 *     shares KIND BURST_US TOTAL_MS
 *
 * `three` does three times the work of `one`. A burst is one call of each, and KIND says what lies
 * between them. At the end it prints the true percentage of all its CPU time that each had.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

/* A turn is a chain of four or five cycles, so about a microsecond is so many. */
enum { TURNS_A_US = 700 };

static unsigned long quarter_turns;
static double *spent_s; /* in `three` and in `one`; shared with the children */
static int there[2], back[2];
static pthread_barrier_t meeting;

static double cpu_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#define SPIN(turns, seed)                                                                          \
    for (unsigned long turn = 0, end = (turns), x = (seed); turn < end; turn++) {                  \
        x = x * x + turn;                                                                          \
        __asm__ volatile("" : "+r"(x));                                                            \
    }

static APART void three(void)
{
    SPIN(3 * quarter_turns, 3);
}

static APART void one(void)
{
    SPIN(quarter_turns, 1);
}

static void timed(void (*function)(void))
{
    const double start_s = cpu_s();
    function();
    spent_s[function == one] += cpu_s() - start_s;
}

static void *short_thread(void *unused)
{
    timed(three);
    return unused;
}

static void *meeting_worker(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&meeting);
        timed(three);
        pthread_barrier_wait(&meeting);
    }
    return unused;
}

static void *piped_worker(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1;) {
        timed(three);
        if (write(back[1], &byte, 1) != 1)
            break;
    }
    return unused;
}

static int burst_of_three(const char *kind)
{
    pthread_t thread;
    char byte = 0;
    if (strcmp(kind, "threads") == 0)
        return pthread_create(&thread, NULL, short_thread, NULL) || pthread_join(thread, NULL);
    if (strcmp(kind, "pipe") == 0)
        return write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1;
    if (strcmp(kind, "barrier") == 0) {
        pthread_barrier_wait(&meeting);
        return pthread_barrier_wait(&meeting) > 0;
    }
    if (strcmp(kind, "children") == 0 && fork() != 0)
        return wait(NULL) < 0;
    timed(three);
    if (strcmp(kind, "children") == 0)
        _exit(0);
    return strcmp(kind, "sleeps") == 0 ? usleep(1000) : 0;
}

static double used_s(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

int main(int argc, char **argv)
{
    spent_s =
        mmap(NULL, 2 * sizeof *spent_s, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc != 4 || spent_s == MAP_FAILED || pipe(there) != 0 || pipe(back) != 0)
        return 2;
    const unsigned long burst_us = strtoul(argv[2], NULL, 10);
    quarter_turns = burst_us * TURNS_A_US / 4;
    pthread_t worker;
    pthread_barrier_init(&meeting, NULL, 2);
    if (strcmp(argv[1], "pipe") == 0 || strcmp(argv[1], "barrier") == 0)
        pthread_create(&worker, NULL, *argv[1] == 'p' ? piped_worker : meeting_worker, NULL);
    for (unsigned long us = 0; us < 1000 * strtoul(argv[3], NULL, 10); us += burst_us) {
        if (burst_of_three(argv[1]) != 0)
            return 1;
        timed(one);
    }
    const double all_s = used_s(RUSAGE_SELF) + used_s(RUSAGE_CHILDREN);
    printf("%.3f %.3f\n", 100 * spent_s[0] / all_s, 100 * spent_s[1] / all_s);
    return 0;
}
