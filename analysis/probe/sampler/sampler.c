/* The timers, two a thread, and what happens when one fires. */
#include "analysis/probe/sampler/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    THREAD_LIMIT = 4096,
    WALK_STACK_BYTES = 64 << 10,
    LENT_STACK_BYTES = 1 << 20,
    BACKUP_NS = 10000000,         /* of CPU time, between the signals of the second timer */
    UNDER_A_TICK_NS = 500000,     /* in its place, where that timer is the only one */
    SAMPLES_A_QUEUE_READING = 16, /* so that little is lost of a thread that is killed */
};

/* What a thread needs. The stacks stay for the next one, which makes short threads cheaper. */
typedef struct {
    _Atomic uint64_t timers; /* two numbers, each plus one; 0 while the seat is free */
    char *stacks;            /* one to walk on, and above it the one that is lent */
} seat_t;

typedef struct {
    seat_t *seat; /* NULL if it is not sampled */
    pid_t id;

    /* By its CPU clock, without `own_ns`. */
    uint64_t start_ns;
    uint64_t due_ns; /* the next sample */
    uint64_t own_ns;
    uint64_t samples;
    uint64_t random;
    uint64_t queued_ns; /* already in the log */
} thread_t;

struct sigaction sampler_shown_action;
_Atomic bool sampler_has_handlers;
EXPORTED void __tsan_init(void) __attribute__((weak)); // NOLINT(bugprone-reserved-identifier)

static sampler_log_t *shared;
static pthread_key_t exit_key;
static _Atomic bool is_active;
static seat_t seats[THREAD_LIMIT];
static _Atomic uint64_t seats_used;
static _Atomic uint32_t thread_count;
static _Atomic int region_depth;
static uint64_t region_start_ns;
static uint64_t region_ns;
static THREAD_LOCAL thread_t self;

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static void raise_to(_Atomic uint64_t *most, uint64_t value)
{
    uint64_t seen = *most;
    while (seen < value && !atomic_compare_exchange_weak(most, &seen, value)) {
    }
}

uint32_t thread_sleeps(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (uint32_t)usage.ru_nvcsw;
}

/* The number after `mark` in a file of /proc; 0 if there is none. */
static uint64_t number_after(const char *path, const char *mark)
{
    char text[4096] = "";
    const long file = KERNEL(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    KERNEL(SYS_read, file, (long)text, sizeof text - 1);
    KERNEL(SYS_close, file);
    const char *const found = strstr(text, mark);
    return found ? strtoull(found + strlen(mark), NULL, 10) : 0;
}

/* `weight` is the number of threads that this one stands for. */
static void read_queue_time(double weight)
{
    const uint64_t queued_ns = number_after("/proc/thread-self/schedstat", " ");
    if (queued_ns <= self.queued_ns)
        return;
    shared->totals.queued_ns += (uint64_t)(weight * (double)(queued_ns - self.queued_ns));
    self.queued_ns = queued_ns;
}

/*
 * Each interval has one sample, at a random point. So no rhythm of the program's can keep step
 * with them, and a thread that lives a tenth of an interval is hit once in ten.
 */
static void draw_next_sample(void)
{
    self.random = self.random * 6364136223846793005U + 1442695040888963407U;
    self.due_ns = self.start_ns + self.samples * SAMPLER_INTERVAL_NS +
                  (self.random >> 32) % SAMPLER_INTERVAL_NS;
}

typedef struct {
    sampler_record_t record;
    uintptr_t address;
} sample_t;

static void write_sample(void *data)
{
    sample_t *const sample = data;
    uint64_t frames[SAMPLER_FRAME_LIMIT];
    const size_t depth = stack_read(shared, sample->address, calls_just_made(), frames);
    sample->record.depth = (uint16_t)depth;
    sample->record.sleeps = thread_sleeps();
    const size_t head_words = sizeof sample->record / sizeof *frames;
    const uint64_t at = atomic_fetch_add(&shared->totals.used_words, head_words + depth);
    if (at + head_words + depth > SAMPLER_WORD_LIMIT) {
        shared->totals.troubles |= SAMPLER_LOG_FULL;
        return;
    }
    memcpy(&shared->words[at], &sample->record, sizeof sample->record);
    memcpy(&shared->words[at + head_words], frames, depth * sizeof *frames);
    if (self.samples % SAMPLES_A_QUEUE_READING == 0)
        read_queue_time(1);
}

bool sampler_can_interrupt(void)
{
    return self.seat && is_active && !shared->options.uses_ticks;
}

static void set_timer(uint64_t number_plus_one, uint64_t first_ns, long interval_ns)
{
    const struct itimerspec times = {.it_interval.tv_nsec = interval_ns,
                                     .it_value.tv_nsec = (long)first_ns};
    KERNEL(SYS_timer_settime, (long)number_plus_one - 1, 0, (long)&times);
}

/*
 * The clock on the wall is never behind the CPU's, so the timer is never late. If the thread has
 * slept or waited for a CPU meanwhile it is early, and is only set again.
 */
static void await_next_sample(uint64_t entered_ns)
{
    if (sampler_can_interrupt() && !(shared->totals.troubles & SAMPLER_INTERRUPTED))
        set_timer(self.seat->timers >> 32, self.due_ns - (entered_ns - self.own_ns) + 1, 0);
    const uint64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - entered_ns;
    self.own_ns += spent_ns;
    shared->totals.own_ns += spent_ns;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (!self.seat || calls_is_resuming(context))
        return;
    const int saved_errno = errno;
    sample_t sample = {.address = context_address(context)};
    if (sampler_can_interrupt() && !calls_resume(context))
        shared->totals.troubles |= SAMPLER_INTERRUPTED;

    const uint64_t entered_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sample.record = (sampler_record_t){.time_ns = clock_ns(CLOCK_MONOTONIC),
                                       .thread = (uint32_t)self.id,
                                       .is_in_region = region_depth > 0};
    for (; self.due_ns <= entered_ns - self.own_ns; draw_next_sample()) {
        sample.record.samples++;
        self.samples++;
    }
    if (sample.record.samples)
        call_on_stack(&sample, write_sample, self.seat->stacks + WALK_STACK_BYTES);
    await_next_sample(entered_ns);
    errno = saved_errno;
}

static void install_handler(struct sigaction *old)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART |
                                           (sampler_has_handlers ? 0 : SA_ONSTACK)};
    sigfillset(&action.sa_mask);
    real_sigaction(SAMPLER_SIGNAL, &action, old);
}

/* Its number plus one; 0 if there is none to be had. */
static uint64_t create_timer(clockid_t clock)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLER_SIGNAL};
    event._sigev_un._tid = self.id;
    unsigned timer = 0;
    return KERNEL(SYS_timer_create, clock, (long)&event, (long)&timer) == 0 ? timer + 1U : 0;
}

static void delete_timers(uint64_t both)
{
    for (; both; both >>= 32)
        KERNEL(SYS_timer_delete, (long)(uint32_t)both - 1);
}

static bool make_stacks(seat_t *seat)
{
    if (seat->stacks)
        return true;
    void *const memory = mmap(NULL, WALK_STACK_BYTES + LENT_STACK_BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    seat->stacks = memory == MAP_FAILED ? NULL : memory;
    return seat->stacks != NULL;
}

/* Even the kernel's frame for a signal can overflow a very small stack, such as a coroutine's. */
static void lend_stack(void)
{
    const stack_t ours = {.ss_sp = self.seat->stacks + WALK_STACK_BYTES,
                          .ss_size = LENT_STACK_BYTES};
    stack_t present;
    if (!sampler_has_handlers && sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&ours, NULL);
}

static void take_back_stack(const seat_t *seat)
{
    stack_t present;
    if (seat && sigaltstack(NULL, &present) == 0 &&
        present.ss_sp == seat->stacks + WALK_STACK_BYTES)
        sigaltstack(&(const stack_t){.ss_flags = SS_DISABLE}, NULL);
}

/* The second timer sets the first going again if the program jumps out of our handler. */
static bool take_seat(void)
{
    const uint64_t exact = create_timer(CLOCK_MONOTONIC);
    const uint64_t backup = create_timer(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t both = exact * (1ULL << 32) + backup;
    for (size_t i = 0; exact && backup && i < THREAD_LIMIT; i++) {
        uint64_t vacant = 0;
        if (!atomic_compare_exchange_strong(&seats[i].timers, &vacant, both))
            continue;
        raise_to(&seats_used, i + 1);
        if (!make_stacks(&seats[i]))
            break;
        const long interval_ns = shared->options.uses_ticks ? UNDER_A_TICK_NS : BACKUP_NS;
        set_timer(backup, (uint64_t)interval_ns, interval_ns);
        self.seat = &seats[i];
        lend_stack();
        return true;
    }
    delete_timers(both);
    return false;
}

void sampler_note_handler(void)
{
    if (!atomic_exchange(&sampler_has_handlers, true))
        install_handler(NULL);
    take_back_stack(self.seat);
}

void sampler_start_thread(void)
{
    const int saved_errno = errno;
    signal_block();
    const uint64_t entered_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    self = (thread_t){.id = gettid(), .start_ns = entered_ns};
    self.random = sampler_hash((const uint64_t[]){clock_ns(CLOCK_MONOTONIC), entered_ns}, 16);
    draw_next_sample();
    raise_to(&shared->totals.most_threads, ++thread_count);
    pthread_setspecific(exit_key, &self);
    if (is_active && !take_seat())
        shared->totals.troubles |= SAMPLER_NO_TIMER;
    await_next_sample(entered_ns);
    signal_unblock();
    errno = saved_errno;
}

void sampler_stop_thread(void)
{
    /* The child of a vfork has its parent's variables. */
    seat_t *const seat = self.seat;
    if (!seat || self.id != gettid())
        return;
    self.seat = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    const uint64_t entered_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    take_back_stack(seat);
    delete_timers(atomic_exchange(&seat->timers, 0));
    shared->totals.bursts += thread_sleeps() + 1;
    const uint64_t used_ns = entered_ns - self.own_ns - self.start_ns;
    /* The reading is dear. Of very short threads, those with a sample stand for the others. */
    if (self.samples)
        read_queue_time(used_ns < SAMPLER_INTERVAL_NS ? SAMPLER_INTERVAL_NS / (double)used_ns
                                                      : 1.0);
    /* More than two intervals is no rounding: the signal was kept from the thread. */
    const int64_t rounding_ns = (int64_t)(used_ns - self.samples * SAMPLER_INTERVAL_NS);
    if (rounding_ns < 2L * SAMPLER_INTERVAL_NS)
        shared->totals.rounding_ns += rounding_ns;
    shared->totals.own_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - entered_ns;
}

static void end_thread(void *unused)
{
    (void)unused;
    thread_count--;
    sampler_stop_thread();
}

/* A child has none of its parent's timers, and only the thread that forked. */
static void restart_in_child(void)
{
    take_back_stack(self.seat);
    for (size_t i = 0; i < seats_used; i++)
        seats[i].timers = 0;
    thread_count = 0;
    sampler_start_thread();
}

static sampler_log_t *map_log(void)
{
    const char *const path = getenv(SAMPLER_LOG_VARIABLE);
    const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    void *const log = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return log == MAP_FAILED ? NULL : log;
}

static void start_process(void)
{
    shared = map_log();
    if (!shared)
        return;
    shared->totals.images++;
    /* It would call our handler late, with a copy of a context that is long gone. */
    if (__tsan_init) {
        shared->totals.troubles |= SAMPLER_THREAD_SANITIZER;
        return;
    }
    if (!stack_prepare()) {
        shared->totals.troubles |= SAMPLER_OLD_LIBC;
        return;
    }
    install_handler(&sampler_shown_action);
    pthread_key_create(&exit_key, end_thread);
    pthread_atfork(NULL, NULL, restart_in_child);
    is_active = true;
    sampler_start_thread();
}

/* Another library's constructor may start threads before ours has run. */
bool sampler_is_active(void)
{
    static _Atomic bool is_started;
    if (!atomic_exchange(&is_started, true)) {
        const int saved_errno = errno;
        start_process();
        errno = saved_errno;
    }
    return is_active;
}

__attribute__((constructor)) static void start(void)
{
    sampler_is_active();
}

void sampler_give_up(void)
{
    is_active = false;
    shared->totals.troubles |= SAMPLER_SIGNAL_TAKEN;
    for (size_t i = 0; i < seats_used; i++)
        delete_timers(atomic_exchange(&seats[i].timers, 0));
    /* To ignore a signal also discards those on their way. */
    real_sigaction(SAMPLER_SIGNAL, &(const struct sigaction){.sa_handler = SIG_IGN}, NULL);
    real_sigaction(SAMPLER_SIGNAL, &sampler_shown_action, NULL);
}

void sampler_mark_region(bool is_begin)
{
    if (!shared)
        return;
    if (is_begin && region_depth++ == 0) {
        shared->totals.regions++;
        region_start_ns = clock_ns(CLOCK_MONOTONIC);
    } else if (!is_begin && region_depth > 0 && --region_depth == 0) {
        region_ns += clock_ns(CLOCK_MONOTONIC) - region_start_ns;
        raise_to(&shared->totals.region_ns, region_ns);
    }
}

__attribute__((destructor)) static void finish(void)
{
    if (!shared)
        return;
    sampler_stop_thread();
    while (region_depth > 0)
        sampler_mark_region(false);
    raise_to(&shared->totals.peak_kib, number_after("/proc/self/status", "VmHWM:"));
}
