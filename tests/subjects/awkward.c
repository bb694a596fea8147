/*
 * Ordinary programs that a sampler can disturb: `awkward MODE`. Each exits with 0 when it runs
 * alone. If it notices the sampler, it prints the line of that check and exits with 1.
 */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__))
#define SPIN(turns, seed)                                                                          \
    for (unsigned long turn = 0, x = (seed); turn < (turns); turn++) {                             \
        x = x * x + turn;                                                                          \
        __asm__ volatile("" : "+r"(x));                                                            \
    }

/* Longer than the sampler's interval, so that its timer fires in every wait. */
enum {
    WAIT_MS = 3,
    BLOCK_BYTES = 1 << 22,
};
static const struct timespec a_while = {.tv_nsec = WAIT_MS * 1000000L};
static char block[BLOCK_BYTES];
static int ends[2];

static _Noreturn void fail(int line)
{
    fprintf(stderr, "line %d\n", line);
    exit(1);
}

static APART void work(void)
{
    SPIN(30000000, 3);
}

static APART void prepare(void)
{
    SPIN(270000000, 5);
}

static struct timespec soon(void)
{
    struct timespec when;
    clock_gettime(CLOCK_REALTIME, &when);
    when.tv_sec += (when.tv_nsec + a_while.tv_nsec) / 1000000000;
    when.tv_nsec = (when.tv_nsec + a_while.tv_nsec) % 1000000000;
    return when;
}

/* Past the C library, as liburing and some Rust crates do. */
static long raw_call(long number, long a, long b, long c, long d)
{
#if defined(__x86_64__)
    register long fourth __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#endif
}

static void sleep_in_every_way(void)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    struct epoll_event event;
    const int epoll = epoll_create1(0);
    sem_t never;
    sem_init(&never, 0, 0);
    const struct timespec until = soon();
    CHECK(sem_timedwait(&never, &until) < 0 && errno == ETIMEDOUT);
    const struct timespec later = soon();
    CHECK(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &later, NULL) == 0);
    CHECK(nanosleep(&a_while, NULL) == 0 && usleep(1000 * WAIT_MS) == 0);
    CHECK(poll(NULL, 0, WAIT_MS) == 0 && ppoll(NULL, 0, &a_while, &none) == 0);
    CHECK(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 1000L * WAIT_MS}) == 0);
    CHECK(pselect(0, NULL, NULL, NULL, &a_while, &none) == 0);
    CHECK(epoll_wait(epoll, &event, 1, WAIT_MS) == 0);
    CHECK(epoll_pwait(epoll, &event, 1, WAIT_MS, &none) == 0);
    CHECK(sigtimedwait(&all, NULL, &a_while) < 0 && errno == EAGAIN);
    CHECK(poll(&(struct pollfd){signalfd(-1, &all, 0), POLLIN, 0}, 1, WAIT_MS) == 0);
    CHECK(syscall(SYS_epoll_pwait, epoll, &event, 1, WAIT_MS, NULL, 0) == 0);
    CHECK(raw_call(SYS_nanosleep, (long)&a_while, 0, 0, 0) == 0);
}

static void *drain_slowly(void *unused)
{
    static char part[1 << 16];
    for (int i = 0; read(ends[0], part, sizeof part) > 0; i++)
        usleep(i % 16 ? 0 : 1000 * WAIT_MS);
    return unused;
}

static void transfer_in_every_way(void)
{
    int sockets[2];
    const struct timeval limit = {.tv_usec = 1000L * WAIT_MS};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    CHECK(read(sockets[0], block, 1) < 0 && errno == EAGAIN);
    CHECK(recv(sockets[0], block, 1, 0) < 0 && errno == EAGAIN);
    const int zeros = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 10; i++)
        CHECK(read(zeros, block, sizeof block) == BLOCK_BYTES);
    pthread_t reader;
    CHECK(pipe(ends) == 0 && pthread_create(&reader, NULL, drain_slowly, NULL) == 0);
    CHECK(write(ends[1], block, sizeof block) == BLOCK_BYTES);
    close(ends[1]);
    pthread_join(reader, NULL);
}

static void waits(void)
{
    for (int i = 0; i < 3; i++) {
        sleep_in_every_way();
        transfer_in_every_way();
    }
    work();
}

static sigjmp_buf escape;
static void on_alarm(int number)
{
    siglongjmp(escape, number);
}

static void ignore(int number)
{
    (void)number;
}

static void *signal_later(void *thread)
{
    for (;;) {
        usleep(3000 * WAIT_MS);
        pthread_kill(*(pthread_t *)thread, SIGUSR1);
    }
    return NULL;
}

/* Its own signals still break a call off, and it may jump out of one. */
static void own_signals(void)
{
    static pthread_t self, other;
    self = pthread_self();
    sigaction(SIGUSR1, &(const struct sigaction){.sa_handler = ignore}, NULL);
    sigaction(SIGALRM, &(const struct sigaction){.sa_handler = on_alarm}, NULL);
    CHECK(pipe(ends) == 0 && pthread_create(&other, NULL, signal_later, &self) == 0);
    CHECK(read(ends[0], block, 1) < 0 && errno == EINTR);
    CHECK(pause() < 0 && sleep(100) > 0);
    pthread_cancel(other);
    pthread_join(other, NULL);
    if (!sigsetjmp(escape, 1)) {
        ualarm(3000 * WAIT_MS, 0);
        while (read(ends[0], block, 1) < 0) {
        }
    }
    prepare();
}

/* Its signals come at about the sampler's rate, so some come together with the sampler's. */
static void ticking(void)
{
    sem_t never;
    sem_init(&never, 0, 0);
    struct sigaction action = {.sa_handler = ignore};
    sigfillset(&action.sa_mask);
    sigaction(SIGALRM, &action, NULL);
    ualarm(500, 500);
    for (int i = 0; i < 600; i++) {
        const struct timespec until = soon();
        CHECK(sem_timedwait(&never, &until) < 0);
        SPIN(50000, 7);
    }
}

static void note_cleanup(void *flag)
{
    *(int *)flag = 1;
}

static void *wait_for_ever(void *flag)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&lock);
    pthread_cleanup_push(note_cleanup, flag);
    while (pthread_cond_wait(&never, &lock) == 0) {
    }
    pthread_cleanup_pop(0);
    return NULL;
}

/* The sleeper is woken once at most, and can be cancelled. */
static void cancels(void)
{
    pthread_t thread;
    int is_cleaned_up = 0;
    void *result = NULL;
    pthread_create(&thread, NULL, wait_for_ever, &is_cleaned_up);
    work();
    usleep(100000);
    clockid_t clock;
    struct timespec used;
    CHECK(pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &used) == 0);
    const long before_ns = used.tv_nsec;
    usleep(20000);
    CHECK(clock_gettime(clock, &used) == 0 && used.tv_nsec == before_ns);
    pthread_cancel(thread);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && is_cleaned_up);
}

static void raw_wait(void)
{
    work();
    const sigset_t none = {0};
    const struct timespec long_while = {.tv_nsec = 300000000};
    CHECK(raw_call(SYS_rt_sigtimedwait, (long)&none, 0, (long)&long_while, 8) == -EAGAIN);
    prepare();
}

static void raw_waits(void)
{
    const sigset_t none = {0};
    const struct timespec pause = {.tv_nsec = 20000000};
    for (int i = 0; i < 20; i++)
        CHECK(raw_call(SYS_rt_sigtimedwait, (long)&none, 0, (long)&pause, 8) == -EAGAIN);
}

static void use_two_megabytes(int number)
{
    volatile char local[2 << 20];
    for (long i = (long)sizeof local - 1; i >= 0; i -= 512)
        local[i] = (char)number;
}

/* It asks for a signal stack that it never made. */
static void on_stack(void)
{
    sigaction(SIGUSR1,
              &(const struct sigaction){.sa_handler = use_two_megabytes, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    work();
}

/* On 512 bytes, with nothing mapped below them. */
static void coroutine(void)
{
    static ucontext_t outer, inner;
    const size_t page = (size_t)getpagesize();
    char *const pages =
        mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages, page, PROT_NONE) == 0 && getcontext(&inner) == 0);
    inner.uc_stack = (stack_t){.ss_sp = pages + page, .ss_size = 512};
    inner.uc_link = &outer;
    makecontext(&inner, work, 0);
    swapcontext(&outer, &inner);
}

static int count_object(struct dl_phdr_info *object, size_t size, void *count)
{
    *(size_t *)count += object && size;
    return 1;
}

static APART void libraries(void)
{
    size_t count = 0;
    for (long i = 0; i < 10000000; i++)
        dl_iterate_phdr(count_object, &count);
    CHECK(count == 10000000);
}

static void first_run(void)
{
    if (access("cache", F_OK) != 0)
        prepare();
    close(open("cache", O_WRONLY | O_CREAT, 0600));
    work();
}

/* As a student writes it: a global label, with no type, size or unwind table. */
void spin(long turns);
#if defined(__x86_64__)
__asm__(".text; .globl spin; spin: 1: imul %rax, %rax; dec %rdi; jnz 1b; ret");
#else
__asm__(".text; .globl spin; spin: 1: mul x1, x1, x1; subs x0, x0, 1; b.ne 1b; ret");
#endif

static void assembly(void)
{
    spin(100000000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"waits", waits},         {"signals", own_signals}, {"cancels", cancels},
                 {"raw", raw_wait},        {"raws", raw_waits},      {"onstack", on_stack},
                 {"coroutine", coroutine}, {"libraries", libraries}, {"first", first_run},
                 {"assembly", assembly},   {"ticking", ticking}};
    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
