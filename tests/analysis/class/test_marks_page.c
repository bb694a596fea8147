/* marks.html in a real browser, which is driven through its DevTools pipe. */
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "tests/support/classes.h"

enum {
    CLASS_SIZE = 200,
    PATIENCE_S = 120,
    CTRL = 2, /* DevTools' bit for it */
};

typedef struct {
    GPid pid;
    int to;
    int from;
    int calls;
    GString *unread;
    const char *session;
} browser_t;

/* The next message, each of which ends in a NUL. */
static json_t *receive(browser_t *browser)
{
    while (!memchr(browser->unread->str, '\0', browser->unread->len)) {
        char block[1 << 16];
        require(poll(&(struct pollfd){.fd = browser->from, .events = POLLIN}, 1,
                     PATIENCE_S * 1000) == 1);
        const ssize_t size = read(browser->from, block, sizeof block);
        require(size > 0);
        g_string_append_len(browser->unread, block, size);
    }
    json_t *const message = json_parse(browser->unread->str, NULL);
    g_string_erase(browser->unread, 0, (gssize)strlen(browser->unread->str) + 1);
    return message;
}

/* Takes over `parameters`. Gives the text at result[key], or at result.result[key]. */
static const char *call(browser_t *browser, const char *method, json_t *parameters, const char *key)
{
    g_autoptr(json_t) request =
        json_pack("{s:i, s:s, s:o, s:s*}", "id", ++browser->calls, "method", method, "params",
                  parameters, "sessionId", browser->session);
    g_autofree char *text = json_print(request);
    require(write(browser->to, text, strlen(text) + 1) == (ssize_t)strlen(text) + 1);
    for (;;) {
        g_autoptr(json_t) reply = receive(browser);
        if (strcmp(json_get_text(reply, "method"), "Runtime.exceptionThrown") == 0)
            test_fail(__FILE__, __LINE__, "the page failed: %s", json_print(reply));
        if (json_get_number(reply, "id") != browser->calls)
            continue;
        const json_t *const result = json_object_get(reply, "result");
        const json_t *const inner = json_object_get(result, "result");
        return g_intern_string(json_get_text(inner ? inner : result, key));
    }
}

static const char *evaluate(browser_t *browser, const char *expression)
{
    g_autofree char *as_text = g_strdup_printf("String(%s)", expression);
    return call(browser, "Runtime.evaluate", json_pack("{s:s}", "expression", as_text), "value");
}

static void wait_until(browser_t *browser, const char *condition)
{
    for (int tries = 0; strcmp(evaluate(browser, condition), "true") != 0; tries++) {
        if (tries == PATIENCE_S * 20)
            test_fail(__FILE__, __LINE__, "never true: %s", condition);
        g_usleep(G_USEC_PER_SEC / 20);
    }
}

static void press(browser_t *browser, const char *key, int modifiers)
{
    const int code = strcmp(key, "Tab") == 0 ? '\t' : 0;
    call(browser, "Input.dispatchKeyEvent",
         json_pack("{s:s, s:s, s:s, s:i, s:i}", "type", "keyDown", "key", key, "text",
                   key[1] || modifiers ? "" : key, "modifiers", modifiers, "windowsVirtualKeyCode",
                   code),
         "");
}

/* "\n" is Enter, and "\t" is Tab. */
static void type(browser_t *browser, const char *keys)
{
    for (; *keys; keys++)
        press(browser, *keys == '\n' ? "Enter" : *keys == '\t' ? "Tab" : (char[]){*keys, '\0'}, 0);
}

static void load(browser_t *browser, const char *path)
{
    g_autofree char *url = g_filename_to_uri(path, NULL, NULL);
    evaluate(browser, "window.isOld = true");
    call(browser, "Page.navigate", json_pack("{s:s}", "url", url), "");
    wait_until(browser, "!window.isOld && document.activeElement.matches('.points')");
}

static int start_browser(void **state)
{
    g_autofree char *program = g_find_program_in_path("chromium");
    program = program ? program : g_find_program_in_path("chromium-browser");
    int to[2];
    int from[2];
    if (!program || !g_unix_open_pipe(to, FD_CLOEXEC, NULL) ||
        !g_unix_open_pipe(from, FD_CLOEXEC, NULL))
        return 0;
    const char *const home = scratch_dir();
    g_autofree char *profile = g_strconcat("--user-data-dir=", home, NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "HOME", home, true);
    /* No name resolves, so nothing reaches a network. Its sandbox refuses to run as root. */
    const char *const argv[] = {program,
                                "--headless",
                                "--remote-debugging-pipe",
                                "--disable-gpu",
                                "--disable-dev-shm-usage",
                                "--no-proxy-server",
                                "--disable-background-networking",
                                "--host-resolver-rules=MAP * ~NOTFOUND",
                                profile,
                                geteuid() == 0 ? "--no-sandbox" : NULL,
                                NULL};
    browser_t *const browser = g_new(browser_t, 1);
    *browser = (browser_t){.to = to[1], .from = from[0], .unread = g_string_new(NULL)};
    *state = browser;
    const bool is_started = g_spawn_async_with_pipes_and_fds(
        NULL, argv, (const char *const *)environment,
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
        NULL, -1, -1, -1, (const int[]){to[0], from[1]}, (const int[]){3, 4}, 2, &browser->pid,
        NULL, NULL, NULL, NULL);
    close(to[0]);
    close(from[1]);
    return is_started ? 0 : -1;
}

/* It ends when its pipe does. */
static int stop_browser(void **state)
{
    browser_t *const browser = *state;
    if (!browser)
        return 0;
    close(browser->to);
    close(browser->from);
    waitpid(browser->pid, NULL, 0);
    g_string_free(browser->unread, true);
    g_free(browser);
    return 0;
}

static void open_tab(browser_t *browser, const char *downloads)
{
    call(browser, "Browser.setDownloadBehavior",
         json_pack("{s:s, s:s}", "behavior", "allow", "downloadPath", downloads), "");
    const char *const tab =
        call(browser, "Target.createTarget", json_pack("{s:s}", "url", "about:blank"), "targetId");
    browser->session = call(browser, "Target.attachToTarget",
                            json_pack("{s:s, s:b}", "targetId", tab, "flatten", true), "sessionId");
    call(browser, "Runtime.enable", json_object(), "");
    call(browser, "Emulation.setFocusEmulationEnabled", json_pack("{s:b}", "enabled", true), "");
}

static const char lab_settings[] =
    "[lab]\nname = page\n"
    "[answer bytes]\nunit = count\nformula = 8 * 100\n"
    "[answer why]\nquestion = Q2\nperson = prose\npoints = 8\ndeduct = 2 : No word of cache lines\n"
    "[answer graph]\nquestion = Q3\nperson = graph\npoints = 4\n";
static const char sheet_format[] =
    "# Page\n\n## Q1. Bytes\n\n| Result | Answer |\n|-|-|\n| Bytes | %s |\n\n"
    "## Q2. Why\n\n%s\n\n## Q3. Graph\n\n%s\n";
static const char hostile_text[] = "</script><img src=x onerror=\"window.ran = true\"> {{data}}";
static const char hostile_picture[] =
    "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9' onload='top.ran = true'/>";

static const char *course(void)
{
    const char *const folder = scratch_dir();
    write_text(folder, "lab/lab.ini", lab_settings);
    g_autofree char *blank = g_strdup_printf(sheet_format, "", "Explain.", "Draw it.");
    write_text(folder, "lab/sheet.md", blank);
    for (int id = 1000; id < 1000 + CLASS_SIZE; id++) {
        g_autofree char *name = g_strdup_printf("class/pupil%d_%d_5%d_a.md", id, id, id);
        g_autofree char *sheet = g_strdup_printf(
            sheet_format, "800", id == 1000 ? hostile_text : "A line holds eight.", "See g.svg");
        write_text(folder, name, sheet);
    }
    write_text(folder, "class/pupil1000_1000_61000_g.svg", hostile_picture);
    write_text(folder, "rubric.ini", "[gradebook]\nleft_out = graphs\n");
    write_text(folder, "marks.csv", "student,item,points,comment\n1001,adjustment,-1,=late\n");
    return folder;
}

#define CHECK(folder, ...)                                                                         \
    RUN("env", "-C", folder, plab_program(), "check", "--lab", "lab", "class", __VA_ARGS__)

static void a_question_is_marked_for_a_class_and_reaches_the_gradebook(void **state)
{
    browser_t *const browser = *state;
    if (!browser) {
        skip_because("needs chromium");
        return;
    }
    const char *const folder = course();
    assert_status(CHECK(folder, "--marks", "marks.csv"), 0);
    const char *const downloads = scratch_dir();
    open_tab(browser, downloads);
    load(browser, path_in(folder, "marks.html"));
    assert_contains(evaluate(browser, "document.querySelector('section').innerText"), hostile_text);

    /* Full marks; the lab's deduction; points with a new comment; that comment again; too many. */
    type(browser, "=\n"
                  "a\n"
                  "5,5\tSay \"why\", too\n"
                  "b\n"
                  "9\n");
    load(browser, path_in(folder, "marks.html"));
    assert_string_equal(
        evaluate(
            browser,
            "[...document.querySelectorAll('.points')].slice(0, 6).map(p => p.value).join('|')"),
        "8|6|5,5|5.5|9|");
    press(browser, "s", CTRL);
    assert_string_equal(evaluate(browser, "document.activeElement.value"), "9");
    for (int student = 4; student < CLASS_SIZE; student++)
        type(browser, "=\n");

    type(browser, "]");
    wait_until(browser, "document.querySelector('section img').naturalWidth > 0");
    evaluate(browser, "document.getElementById('hide-names').click()");
    assert_lacks(evaluate(browser, "document.body.innerText"), "pupil");
    assert_string_equal(evaluate(browser, "window.ran"), "undefined");

    press(browser, "s", CTRL);
    for (int tries = 0; !file_exists(downloads, "marks.csv") && tries < PATIENCE_S * 20; tries++)
        g_usleep(G_USEC_PER_SEC / 20);
    const outcome_t run = CHECK(folder, "--marks", path_in(downloads, "marks.csv"), "--config",
                                "rubric.ini", "--feedback", "pages");
    static const char *const totals[][2] = {{"1000", "10"},  {"1001", "7"},  {"1002", "7.5"},
                                            {"1003", "7.5"}, {"1004", "10"}, {"1199", "10"}};
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
        assert_string_equal(book_cell(run.out, totals[i][0], "total"), totals[i][1]);
    assert_contains(run.err, "With no total until a person marks them: 0.");
    assert_lacks(run.out, "has changed");
    assert_contains(read_text(folder, "pages/pupil1003_1003_51003_feedback.md"),
                    "Say \"why\", too");
    assert_contains(read_text(folder, "pages/pupil1001_1001_51001_feedback.md"), "\n=late\n");
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_question_is_marked_for_a_class_and_reaches_the_gradebook,
                                        start_browser, stop_browser),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
