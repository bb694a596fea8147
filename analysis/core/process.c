#include "analysis/core/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "analysis/core/files.h"
#include "analysis/core/machine.h"
#include "analysis/probe/region.h"

/* Signals */

static atomic_int caught;
static int deferred;

static void remember(int number)
{
    caught = number;
}

/* A handler and not SIG_IGN, which child programs would inherit. */
static void overlook(int number G_GNUC_UNUSED)
{
}

void interrupt_catch(void)
{
    const struct sigaction stop = {.sa_handler = remember, .sa_flags = SA_RESTART};
    const struct sigaction go_on = {.sa_handler = overlook, .sa_flags = SA_RESTART};
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(SIGHUP, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGQUIT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGPIPE, &go_on, NULL);
    sigaction(SIGXFSZ, &go_on, NULL);
}

bool interrupt_check(GError **error)
{
    return !caught || fail_with(error, PLAB_ERROR_INTERRUPTED, "stopped (%s)", g_strsignal(caught));
}

void interrupt_defer(void)
{
    deferred = atomic_exchange(&caught, 0);
}

void interrupt_resume(void)
{
    const int number = caught ? caught : deferred;
    if (!number)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

/* Programs */

enum {
    STREAM_COUNT = 2,
    TICK_MS = 100,
    QUOTED_STDERR_BYTES = 600,
    STATUS_NOT_STARTED = 127,
    STATUS_SIGNALLED = 128, /* plus the signal, from a wrapper */
};

/* How long what a process left running is waited for: see `awaits_all`. */
static const double left_work_s = 2.0;
static const double left_work_factor = 10.0;

typedef struct {
    pid_t pid;
    double start_s;
    /* stdout and stderr, with fd -1 once closed; then the child, which wakes us as it ends. */
    struct pollfd pipes[STREAM_COUNT + 1];
    GString *output[STREAM_COUNT];
    size_t kept_bytes;
    size_t printed_bytes;
} child_t;

/*
 * Under valgrind, a tick of gprof's timer can arrive after a -pg program has removed its handler,
 * and kill it. Children inherit both cures: blocked, the tick adds nothing to the counts; and
 * where a shell unblocks it, ignored is what the program goes back to.
 */
static void mute_gprof_timer(void)
{
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGPROF);
    sigprocmask(SIG_BLOCK, &timer, NULL);
    sigaction(SIGPROF, &(const struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

/* What a child is made from. It shares our memory until it starts, and leaves its failure here. */
typedef struct {
    const process_t *process;
    char **argv;
    char **environment;
    bool is_pinned;
    int streams[1 + STREAM_COUNT]; /* its stdin, stdout and stderr */
    const char *volatile failed_step;
    volatile int failure;
} birth_t;

/* In the child; it returns only the step that failed. Its own group lets us stop all it starts. */
static const char *become_program(const birth_t *birth)
{
    const process_t *const process = birth->process;
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (process->mutes_gprof)
        mute_gprof_timer();
    for (int i = 0; i <= STREAM_COUNT; i++)
        dup2(birth->streams[i], i);
    closefrom(STREAM_COUNT + 1);
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(process->cpu, &cpus);
    if (birth->is_pinned && sched_setaffinity(0, sizeof cpus, &cpus) != 0)
        return "it could not be pinned to its CPU, which may be offline: ";
    if (process->cwd && chdir(process->cwd) != 0)
        return "its folder cannot be entered: ";
    execvpe(birth->argv[0], birth->argv, birth->environment);
    return "";
}

/*
 * fork copies our page tables, which adds up to 4 ms to every run once a model has been made.
 * posix_spawn cannot pin the child, or tie its life to ours.
 */
static pid_t give_birth(birth_t *birth)
{
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    const pid_t pid = vfork();
    if (pid <= 0) {
        birth->failed_step = pid == 0 ? become_program(birth) : "";
        birth->failure = errno;
    }
    if (pid == 0)
        _exit(STATUS_NOT_STARTED);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (pid > 0 && birth->failure)
        waitpid(pid, NULL, 0);
    return pid;
}

static GStrv child_environment(const process_t *process)
{
    GStrv environment = g_get_environ();
    if (!process->keep_locale)
        environment = g_environ_setenv(environment, "LC_ALL", "C", true);
    EACH (const char, entry, process->wrapper ? NULL : process->env) {
        g_auto(GStrv) pair = g_strsplit(entry, "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1], true);
    }
    return environment;
}

/* The launcher of a tool that `make setup` fetched without root, or NULL. The caller owns it. */
static char *private_tool(const char *name)
{
    if (!*name || strchr(name, '/') || g_getenv("PLAB_NO_PACKAGES"))
        return NULL;
    g_autofree char *folder = home_path("packages/bin");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

/* By its path and not through PATH, which the child's own children would inherit. */
static GStrv child_arguments(const process_t *process)
{
    char **const argv = process->wrapper ? process->wrapper->command(process->wrapper, process)
                                         : g_strdupv((char **)process->argv);
    char *const tool = private_tool(argv[0]);
    if (tool) {
        g_free(argv[0]);
        argv[0] = tool;
    }
    return argv;
}

static bool fail_to_start(const birth_t *birth, GError **error)
{
    const char *const name = birth->process->argv[0];
    if (birth->failure == ENOENT && !*birth->failed_step)
        return process_require(name, error) &&
               fail_machine(error,
                            "cannot start %s: its interpreter is missing; if it is a script, check "
                            "its #! line, and that it has Unix line ends",
                            name);
    return fail_machine(error, "cannot start %s: %s%s", name, birth->failed_step,
                        g_strerror(birth->failure));
}

static bool child_start(child_t *child, const process_t *process, GError **error)
{
    const char *const input_path = process->input ? process->input : "/dev/null";
    /* None of the three is close-on-exec: where it has its number already, dup2 would keep that. */
    const int input = open(input_path, O_RDONLY);
    if (input < 0)
        return fail_input(error, "cannot open %s: %s", input_path, g_strerror(errno));

    g_auto(GStrv) argv = child_arguments(process);
    g_auto(GStrv) environment = child_environment(process);
    const bool is_pinned = process->pin && machine_can_pin();
    birth_t birth = {process, argv, environment, is_pinned, .streams = {input}, .failed_step = ""};
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        int ends[2] = {-1, -1};
        if (pipe(ends) != 0)
            birth.failure = errno;
        child->pipes[i] = (struct pollfd){.fd = ends[0], .events = POLLIN};
        birth.streams[1 + i] = ends[1];
    }
    child->start_s = region_now_s();
    child->pid = birth.failure ? -1 : give_birth(&birth);
    for (size_t i = 0; i <= STREAM_COUNT; i++)
        close(birth.streams[i]);
    if (birth.failure) {
        for (size_t i = 0; i < STREAM_COUNT; i++)
            close(child->pipes[i].fd);
        return fail_to_start(&birth, error);
    }
    for (size_t i = 0; i < STREAM_COUNT; i++)
        child->output[i] = g_string_new(NULL);
    const size_t limit = process->wrapper ? PROCESS_WRAPPED_OUTPUT_LIMIT : PROCESS_OUTPUT_LIMIT;
    child->kept_bytes = process->kept_bytes ? process->kept_bytes : limit;
    child->pipes[STREAM_COUNT] =
        (struct pollfd){.fd = (int)syscall(SYS_pidfd_open, child->pid, 0), .events = POLLIN};
    return true;
}

/* Whether there was anything to read. */
static bool child_read(child_t *child, int timeout_ms)
{
    if (poll(child->pipes, STREAM_COUNT + (timeout_ms > 0), timeout_ms) <= 0)
        return false;
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        if (!child->pipes[i].revents)
            continue;
        char block[1 << 16];
        const ssize_t size = read(child->pipes[i].fd, block, sizeof block);
        if (size <= 0) {
            close(child->pipes[i].fd);
            child->pipes[i].fd = -1;
        } else if (i == 0) {
            const size_t room = child->kept_bytes - child->output[0]->len;
            g_string_append_len(child->output[0], block, (gssize)MIN((size_t)size, room));
            child->printed_bytes += (size_t)size;
        } else {
            g_string_append_len(child->output[1], block, size);
        }
    }
    /* A program's last words say why it failed. */
    GString *const err = child->output[1];
    if (err->len > 2 * PROCESS_STDERR_KEPT)
        g_string_erase(err, 0, (gssize)(err->len - PROCESS_STDERR_KEPT));
    return true;
}

/* Leaves it unreaped, so that its group's number cannot be reused before we kill the group. */
static bool child_has_ended(const child_t *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* While it writes without a pause, a look at its pidfd saves a system call for each block. */
static bool child_is_writing(const child_t *child)
{
    const struct pollfd *const itself = &child->pipes[STREAM_COUNT];
    return child->pipes[0].revents == POLLIN && itself->fd >= 0 && !itself->revents;
}

static void child_watch(child_t *child, const process_t *process, process_result_t *result)
{
    double tick_s = 0.0;
    while ((child_is_writing(child) || !child_has_ended(child)) && interrupt_check(NULL) &&
           !result->timed_out) {
        const bool is_closing = child->pipes[0].fd < 0 && child->pipes[1].fd < 0;
        child_read(child, is_closing ? 1 : TICK_MS);
        result->elapsed_s = region_now_s() - child->start_s;
        result->timed_out = process->timeout_s > 0.0 && result->elapsed_s > process->timeout_s;
        if (process->tick && result->elapsed_s >= tick_s + TICK_MS / 1e3) {
            tick_s = result->elapsed_s;
            process->tick(process->context);
        }
    }
    result->elapsed_s = region_now_s() - child->start_s;
    /* A moment to tidy up: valgrind writes out what it has, and removes its pipes. */
    if (!child_has_ended(child))
        kill(-child->pid, SIGTERM);
    for (const double end_s = region_now_s() + 2.0;
         !child_has_ended(child) && region_now_s() < end_s;)
        child_read(child, 10);
}

static void add_usage(process_result_t *result, const struct rusage *usage)
{
    result->user_s += (double)usage->ru_utime.tv_sec + 1e-6 * (double)usage->ru_utime.tv_usec;
    result->system_s += (double)usage->ru_stime.tv_sec + 1e-6 * (double)usage->ru_stime.tv_usec;
    result->cpu_s = result->user_s + result->system_s;
    result->peak_bytes = fmax(result->peak_bytes, 1024.0 * (double)usage->ru_maxrss);
}

static void child_reap(const child_t *child, const process_t *process, process_result_t *result)
{
    if (!process->awaits_all || !child_has_ended(child)) {
        kill(-child->pid, SIGKILL);
        kill(child->pid, SIGKILL);
    }
    int status = 0;
    struct rusage usage = {0};
    while (wait4(child->pid, &status, 0, &usage) < 0 && errno == EINTR) {
    }
    add_usage(result, &usage);
    result->exit_status = WIFEXITED(status) && !result->timed_out ? WEXITSTATUS(status) : -1;
    result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (process->wrapper && result->exit_status > STATUS_SIGNALLED) {
        result->signal = result->exit_status - STATUS_SIGNALLED;
        result->exit_status = -1;
    }
}

/* Reaps those of `orphans`, as wait4 names them, that have ended. Whether any is still running. */
static bool orphans_run(pid_t orphans, process_result_t *result)
{
    struct rusage usage;
    pid_t ended;
    while ((ended = wait4(orphans, NULL, WNOHANG, &usage)) > 0)
        add_usage(result, &usage);
    return ended == 0;
}

static void child_await_orphans(child_t *child, const process_t *process, pid_t orphans,
                                process_result_t *result)
{
    const double own_s = result->elapsed_s;
    const double limit_s = fmin(own_s + fmax(left_work_s, left_work_factor * own_s),
                                process->timeout_s > 0.0 ? process->timeout_s : INFINITY);
    close(child->pipes[STREAM_COUNT].fd);
    child->pipes[STREAM_COUNT].fd = -1;
    while (orphans_run(orphans, result)) {
        if (result->exit_status < 0 || result->elapsed_s > limit_s || !interrupt_check(NULL)) {
            result->is_unfinished = result->exit_status >= 0;
            kill(-child->pid, SIGKILL);
            while (waitpid(-child->pid, NULL, 0) > 0) {
            }
            return;
        }
        /* No pidfd wakes us for an orphan, and waiting a whole millisecond would add to its time.
         */
        if (!child_read(child, 0))
            g_usleep(100);
        result->elapsed_s = region_now_s() - child->start_s;
        result->left_s = result->elapsed_s - own_s;
    }
}

static void child_close(child_t *child, process_result_t *result)
{
    for (const double end_s = region_now_s() + 1.0;
         child_read(child, 0) && region_now_s() < end_s;) {
    }
    for (size_t i = 0; i <= STREAM_COUNT; i++) {
        if (child->pipes[i].fd >= 0)
            close(child->pipes[i].fd);
    }
    result->printed_bytes = child->printed_bytes;
    result->out_bytes = child->output[0]->len;
    result->out = g_string_free(child->output[0], false);
    result->err = g_string_free(child->output[1], false);
}

static bool run_child(const process_t *process, process_result_t *result, GError **error)
{
    /* If whatever started us left it ignored, every child would seem to end well, in no time. */
    signal(SIGCHLD, SIG_DFL);
    /*
     * As a subreaper we become the parent of all that it leaves behind, even in a session of its
     * own. If we have other children, only its process group tells its orphans from those.
     */
    const bool has_children = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
    if (process->awaits_all)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    child_t child = {0};
    const bool is_started = child_start(&child, process, error);
    if (is_started) {
        child_watch(&child, process, result);
        child_reap(&child, process, result);
        if (process->awaits_all)
            child_await_orphans(&child, process, has_children ? -child.pid : -1, result);
        child_close(&child, result);
    }
    if (process->awaits_all)
        prctl(PR_SET_CHILD_SUBREAPER, 0);
    return is_started;
}

static bool check_outcome(const process_t *process, const process_result_t *result, GError **error)
{
    const char *const name = process->argv[0];
    if (result->timed_out)
        return fail_machine(
            error, "%s was stopped after %g s; if it needs longer, raise [limits] timeout_s", name,
            process->timeout_s);
    if (result->is_unfinished)
        return fail_machine(error,
                            "%s ended, but left work running that had not finished %.2g s later; "
                            "make it wait for what it starts, or start a server beforehand",
                            name, result->left_s);
    if (result->exit_status == 0)
        return true;
    const size_t length = strlen(result->err);
    g_autofree char *tail =
        g_strstrip(g_utf8_make_valid(result->err + length - MIN(length, QUOTED_STDERR_BYTES), -1));
    const char *const colon = *tail ? ": " : "";
    if (result->signal)
        return fail_machine(error, "%s was killed by a signal (%s)%s%s", name,
                            g_strsignal(result->signal), colon, tail);
    return fail_machine(error, "%s failed with exit status %d%s%s", name, result->exit_status,
                        colon, tail);
}

bool process_run(const process_t *process, process_result_t *result, GError **error)
{
    g_auto(process_result_t) unwanted = {0};
    if (!result)
        result = &unwanted;
    *result = (process_result_t){0};
    if (process->before && !process_run(process->before, NULL, error))
        return fail_at(error, "preparing a run: ");
    if (!interrupt_check(error) || !run_child(process, result, error))
        return false;
    return interrupt_check(error) && (process->may_fail || check_outcome(process, result, error));
}

void process_result_clear(process_result_t *result)
{
    g_free(result->out);
    g_free(result->err);
    *result = (process_result_t){0};
}

char *process_find(const char *program)
{
    char *const tool = private_tool(program);
    return tool ? tool : g_find_program_in_path(program);
}

bool process_require(const char *program, GError **error)
{
    g_autofree char *path = process_find(program);
    if (!path && strchr(program, '/'))
        return fail_unavailable(error, "there is no program %s; check the path, or run `make`",
                                program);
    return path ||
           fail_unavailable(
               error, "%s is not installed; run `make setup`, or ask your administrator for it",
               program);
}

char *process_version(const char *program)
{
    /* graphviz alone has no --version, and answers on stderr. */
    const bool is_dot = strcmp(program, "dot") == 0;
    const process_t process = {.argv = ARGS(program, is_dot ? "-V" : "--version"),
                               .timeout_s = 120};
    g_auto(process_result_t) result = {0};
    if (!process_run(&process, &result, NULL))
        return NULL;
    const char *const text = is_dot ? result.err : result.out;
    return g_utf8_make_valid(text, (gssize)strcspn(text, "\n"));
}

void args_add(GPtrArray *args, const char *const *more)
{
    EACH (const char, word, more)
        g_ptr_array_add(args, g_strdup(word));
}

/* Jobs side by side */

/* Each job may hold a simulator's worth of memory. */
enum { WORKER_LIMIT = 8 };

typedef struct {
    atomic_size_t next;
    size_t count;
    parallel_job_t job;
    void *context;
    GError *error; /* the first */
} job_queue_t;

static void *work(void *data)
{
    job_queue_t *const queue = data;
    for (size_t index;
         !g_atomic_pointer_get(&queue->error) && (index = queue->next++) < queue->count;) {
        GError *error = NULL;
        queue->job(index, queue->context, &error);
        if (error && !g_atomic_pointer_compare_and_exchange(&queue->error, NULL, error))
            g_error_free(error);
    }
    return NULL;
}

bool parallel_run(size_t count, parallel_job_t job, void *context, GError **error)
{
    job_queue_t queue = {.count = count, .job = job, .context = context};
    GThread *others[WORKER_LIMIT] = {0};
    const size_t workers = MIN(MIN(count, machine_cpu_count()), WORKER_LIMIT);
    for (size_t i = 1; i < workers; i++)
        others[i] = g_thread_try_new("job", work, &queue, NULL);
    work(&queue);
    for (size_t i = 1; i < workers; i++) {
        if (others[i])
            g_thread_join(others[i]);
    }
    g_autoptr(GError) first = queue.error;
    return !first || fail_from(error, first);
}
