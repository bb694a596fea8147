/*
 * A racer's commands start as: bwrap ... timeout ... setpriv ... prlimit ... env -i ... COMMAND,
 * less the parts that this machine does not allow. Those tools do all of the confining.
 */
#include <pwd.h>
#include <sys/stat.h>

#include "analysis/exercise/field.h"

enum {
    /* No limit on processes holds for root, so its rooms get IDs that distributions leave free. */
    FIRST_SPARE_ID = 65000,
    SPARE_IDS = 500,
    SCRATCH_MIB = 256,
    PROBE_LIMIT_S = 60,
    CPU_TIMEOUTS = 4, /* a check has as many threads */
};

static const char system_paths[] =
    "/usr:/bin:/sbin:/lib:/lib32:/lib64:/etc/ld.so.cache:"
    "/etc/alternatives:/sys/devices/system/cpu:/sys/bus/event_source/devices";

/* All else of our environment stays outside, since it may hold secrets. */
static const char *const passed_variables[] = {"PATH",         "LD_LIBRARY_PATH", "CPATH",
                                               "LIBRARY_PATH", "VALGRIND_LIB",    NULL};

#define add_word(argv, ...) g_ptr_array_add(argv, g_strdup_printf(__VA_ARGS__))

static bool is_under(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) &&
           (!path[strlen(folder)] || path[strlen(folder)] == '/' || g_str_equal(folder, "/"));
}

static bool is_visible(const sandbox_t *sandbox, const char *path)
{
    EACH (const char, folder, sandbox->visible) {
        if (is_under(path, folder))
            return true;
    }
    return false;
}

static unsigned room_id(const room_t *room, unsigned chosen)
{
    return room->sandbox->uid ? chosen : FIRST_SPARE_ID + room->number % SPARE_IDS;
}

/* bubblewrap would make the folders above it for their owner alone. */
static void add_mount(GPtrArray *argv, const char *how, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    args_add(argv, ARGS("--dir", parent, how, path, path));
}

static void add_mounts(GPtrArray *argv, const room_t *room, const process_t *process,
                       const char *program)
{
    const sandbox_t *const sandbox = room->sandbox;
    args_add(argv, ARGS("--proc", "/proc", "--dev", "/dev"));
    if (sandbox->changes_user)
        args_add(argv, ARGS("--perms", "1777"));
    if (sandbox->limits_scratch) {
        args_add(argv, ARGS("--size"));
        add_word(argv, "%zu", SCRATCH_MIB * MIB);
    }
    args_add(argv, ARGS("--tmpfs", "/tmp"));
    EACH (const char, path, sandbox->visible)
        add_mount(argv, "--ro-bind-try", path);
    EACH (const char, path, sandbox->hidden) {
        if (is_visible(sandbox, path) && g_file_test(path, G_FILE_TEST_IS_DIR))
            args_add(argv, ARGS("--tmpfs", path, "--remount-ro", path));
        else if (is_visible(sandbox, path))
            args_add(argv, ARGS("--ro-bind", "/dev/null", path));
    }
    if (g_path_is_absolute(program) && !is_visible(sandbox, program) &&
        !is_under(program, room->folder))
        add_mount(argv, "--ro-bind", program);
    add_mount(argv, room->is_being_built ? "--bind" : "--ro-bind", room->folder);
    if (process->writes)
        add_mount(argv, "--bind", process->writes);
    args_add(argv, ARGS("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", room->folder));
}

static void add_bubblewrap(GPtrArray *argv, const room_t *room, const process_t *process,
                           const char *program)
{
    /* With a first process of bubblewrap's own, the command's CPU time would never reach us. */
    args_add(argv, ARGS("bwrap", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts",
                        "--unshare-cgroup-try", "--as-pid-1", "--new-session", "--die-with-parent",
                        "--cap-drop", "ALL"));
    args_add(argv, room->sandbox->changes_user
                       ? ARGS("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID")
                       : ARGS("--unshare-user"));
    add_mounts(argv, room, process, program);
    /*
     * The first process, which sets no limit of its own. All others end with it. It cannot be the
     * command, since a first process ignores its own signals, and bubblewrap could not end one
     * that has become another user.
     */
    args_add(argv, ARGS("timeout", "--foreground", "0"));
}

static void add_limits(GPtrArray *argv, const room_t *room, double timeout_s)
{
    const sandbox_t *const sandbox = room->sandbox;
    args_add(argv, ARGS("prlimit", "--core=0"));
    add_word(argv, "--fsize=%zu", RAW_FILE_LIMIT);
    /* We keep the time ourselves. With no bubblewrap, this ends a process that left its group. */
    if (timeout_s > 0.0)
        add_word(argv, "--cpu=%.0f", CPU_TIMEOUTS * timeout_s + 1.0);
    if (!room->is_sanitised)
        add_word(argv, "--as=%zu", config_size(sandbox->plan->config, "race", "memory_mib") * MIB);
    /* With no sandbox or user of its own, a larger limit would count the user's other programs. */
    if (room->wrapper.is_alone)
        args_add(argv, ARGS("--nproc=1"));
    else if (sandbox->has_bubblewrap || sandbox->changes_user)
        add_word(argv, "--nproc=%zu", config_size(sandbox->plan->config, "race", "processes"));
}

static void add_environment(GPtrArray *argv, const room_t *room, const process_t *process)
{
    const sandbox_t *const sandbox = room->sandbox;
    args_add(argv, ARGS("env", "-i", "LC_ALL=C", "HOME=/tmp", "LD_BIND_NOW=1"));
    EACH (const char, name, passed_variables) {
        if (g_getenv(name))
            add_word(argv, "%s=%s", name, g_getenv(name));
    }
    if (room->is_sanitised)
        add_word(argv,
                 "ASAN_OPTIONS=detect_leaks=0:color=never:print_legend=0:hard_rss_limit_mb=%zu",
                 2 * config_size(sandbox->plan->config, "race", "memory_mib"));
    args_add(argv, process->env);
    add_word(argv, "TMPDIR=%s",
             sandbox->has_bubblewrap || sandbox->changes_user ? "/tmp" : g_get_tmp_dir());
}

static bool give(const char *path, unsigned uid, GError **error)
{
    g_autofree char *owner = g_strdup_printf("+%u", uid);
    return process_run(&(process_t){.argv = ARGS("chown", "-hR", owner, "--", path)}, NULL, error);
}

static GStrv room_command(const wrapper_t *wrapper, const process_t *process)
{
    const room_t *const room = (const room_t *)wrapper;
    const sandbox_t *const sandbox = room->sandbox;
    g_autofree char *found = process_find(process->argv[0]);
    const char *const program = found && !strchr(process->argv[0], '/') ? found : process->argv[0];
    GPtrArray *const argv = g_ptr_array_new();
    if (sandbox->has_bubblewrap)
        add_bubblewrap(argv, room, process, program);
    if (sandbox->changes_user) {
        /* If this fails, the tool will say that it cannot write. */
        if (process->writes)
            give(process->writes, room_id(room, sandbox->uid), NULL);
        args_add(argv, ARGS("setpriv", "--clear-groups", "--no-new-privs", "--pdeathsig=keep"));
        add_word(argv, "--reuid=%u", room_id(room, sandbox->uid));
        add_word(argv, "--regid=%u", room_id(room, sandbox->gid));
    }
    add_limits(argv, room, process->timeout_s);
    add_environment(argv, room, process);
    args_add(argv, ARGS(program));
    args_add(argv, process->argv + 1);
    g_ptr_array_add(argv, NULL);
    return (GStrv)g_ptr_array_free(argv, false);
}

room_t *sandbox_room(const sandbox_t *sandbox)
{
    static int count;
    room_t *const room = ARENA_MAKE(sandbox->plan->arena, room_t, {.command = room_command},
                                    sandbox, .number = (unsigned)g_atomic_int_add(&count, 1));
    /* All of one length, since a path's length moves the stack, and with that the misses. */
    room->folder = collector_scratch_path(sandbox->plan->collector, RACE_ROOM "%06u", room->number);
    return room;
}

bool room_set_building(room_t *room, bool is_being_built, GError **error)
{
    room->is_being_built = is_being_built;
    if (!room->sandbox->changes_user)
        return true;
    const process_t open_up = {.argv = ARGS("chmod", "-R", "u=rwX,go=rX,a-s", room->folder)};
    return is_being_built ? give(room->folder, room_id(room, room->sandbox->uid), error)
                          : give(room->folder, 0, error) && process_run(&open_up, NULL, error);
}

static void add_real_path(const sandbox_t *sandbox, GPtrArray *paths, const char *path)
{
    char *const real = arena_keep(sandbox->plan->arena, realpath(path, NULL), free);
    if (real && !texts_contain(paths, real))
        g_ptr_array_add(paths, real);
}

void sandbox_show_file(sandbox_t *sandbox, const char *path)
{
    chmod(path, 0644);
    if (!is_visible(sandbox, path))
        g_ptr_array_add(sandbox->visible, (void *)path);
}

void sandbox_show_compiler(sandbox_t *sandbox, const char *cc)
{
    g_autofree char *found = process_find(cc);
    const char *const real =
        arena_keep(sandbox->plan->arena, found ? realpath(found, NULL) : NULL, free);
    if (!real || is_visible(sandbox, real))
        return;
    g_autofree char *folder = g_path_get_dirname(real);
    char *const prefix = arena_dirname(sandbox->plan->arena, folder);
    if (g_str_has_suffix(folder, "/bin") && !is_under(g_get_home_dir(), prefix) &&
        !is_under(g_get_tmp_dir(), prefix))
        g_ptr_array_add(sandbox->visible, prefix);
}

static void list_paths(sandbox_t *sandbox, const race_request_t *request)
{
    arena_t *const arena = sandbox->plan->arena;
    EACH (char, path, arena_split(arena, system_paths, ":"))
        g_ptr_array_add(sandbox->visible, path);
    g_ptr_array_add(sandbox->visible, arena_take(arena, home_path(".")));
    add_real_path(sandbox, sandbox->visible, arena_take(arena, home_path("packages")));
    const char *const more = config_text(sandbox->plan->config, "race", "visible");
    EACH (const char, path, arena_split(arena, more, ":"))
        add_real_path(sandbox, sandbox->visible, path);

    add_real_path(sandbox, sandbox->hidden, request->lab->folder);
    add_real_path(sandbox, sandbox->hidden, request->out_dir);
    EACH (const char, path, request->paths)
        add_real_path(sandbox, sandbox->hidden, path);
}

/* NULL if a command runs as `sandbox` has it, and can read plab's headers; or else why not. */
static const char *probe(const sandbox_t *sandbox)
{
    room_t *const room = sandbox_room(sandbox);
    g_autofree char *header = home_path("race/plab_exercise.h");
    const process_t process = {.argv = ARGS("cat", header),
                               .cwd = room->folder,
                               .timeout_s = PROBE_LIMIT_S,
                               .wrapper = &room->wrapper};
    g_autoptr(GError) cause = NULL;
    if (folder_make(room->folder, &cause) && room_set_building(room, false, &cause) &&
        process_run(&process, NULL, &cause))
        return NULL;
    return arena_text(sandbox->plan->arena, cause->message);
}

/* As `probe`. It leaves `sandbox` set to the first way that works. */
static const char *probe_bubblewrap(sandbox_t *sandbox)
{
    static const struct {
        bool changes_user;
        bool limits_scratch;
    } ways[] = {{true, true}, {true, false}, {false, true}, {false, false}};
    const char *problem = "it is not installed; run `make setup`";
    for (size_t i = 0; i < G_N_ELEMENTS(ways) && problem && process_require("bwrap", NULL); i++) {
        if (ways[i].changes_user ? geteuid() != 0 : sandbox->uid != 0)
            continue;
        sandbox->has_bubblewrap = true;
        sandbox->changes_user = ways[i].changes_user;
        sandbox->limits_scratch = ways[i].limits_scratch;
        problem = probe(sandbox);
    }
    return problem;
}

static bool find_user(sandbox_t *sandbox, const char *name, GError **error)
{
    const struct passwd *const user = getpwnam(name);
    if (geteuid() != 0 || !user || user->pw_uid == 0)
        return fail_input(error, "--as-user %s: run plab as root, and name another user who exists",
                          name);
    sandbox->uid = user->pw_uid;
    sandbox->gid = user->pw_gid;
    /* That user must get through to the rooms. */
    return chmod(collector_scratch_path(sandbox->plan->collector, "."), 0711) == 0 ||
           fail_machine(error, "cannot open the scratch folder to %s", name);
}

bool sandbox_open(sandbox_t *sandbox, const plan_t *plan, GError **error)
{
    const race_request_t *const request = plan->request;
    *sandbox = (sandbox_t){plan, .visible = arena_pointers(plan->arena),
                           .hidden = arena_pointers(plan->arena)};
    list_paths(sandbox, request);
    if (request->user && !find_user(sandbox, request->user, error))
        return false;
    const char *const no_bubblewrap = request->skips_sandbox ? "" : probe_bubblewrap(sandbox);
    if (!no_bubblewrap)
        return true;
    if (request->is_class && !request->skips_sandbox)
        return fail_input(error,
                          "a class's code is raced under bubblewrap, which does not work here: "
                          "%s. In a container or VM that holds nothing of value, pass --no-sandbox",
                          no_bubblewrap);
    sandbox->has_bubblewrap = false;
    sandbox->changes_user = request->user != NULL;
    const char *const problem = probe(sandbox);
    return !problem || fail_machine(error, "entries cannot be run: %s", problem);
}
