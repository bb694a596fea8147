/*
 * Every command and flag of plab. Parsing and --help come from this table, and the man pages and
 * bash completion from --help. A new flag is a row here, and a call_text() or call_has() in the
 * command's action, unless it only names a setting.
 */
#include "analysis/program/commands.h"
#include "analysis/catalogue/studies.h"
#include "analysis/class/class.h"
#include "analysis/cli/cli.h"
#include "analysis/exercise/race.h"
#include "analysis/lab/lab.h"
#include "analysis/measure/tools/sysfs.h"

const flag_t shared_flags[] = {
    {"lab", "LAB", .help = "A shipped lab's name, or a lab's folder (default: perceptron)"},
    {"student", "ID", .help = "The student whose givens to use"},
    {"out", "DIR", .help = "The results folder", .fallback = "results"},
    {"input", "FILE", .help = "Each run's standard input (default: a file redirected to plab)"},
    {"prepare", "'COMMAND'", .help = "Run this before each run, untimed"},
    {"time-limit", "SECONDS", .help = "Start no round past the eighth after this long",
     .setting = "compare.limit_s"},
    {"timeout", "SECONDS", .help = "A run that takes longer has failed",
     .setting = "limits.timeout_s"},
    {"warm-ups", "N", .help = "Untimed runs of each command", .setting = "compare.warm_ups"},
    {"config", "FILE", .help = "Settings that replace the defaults"},
    {"data-dir", "DIR", .help = "Where the datasets are"},
    {"sysfs", "DIR", .help = "A folder that stands for /sys", .fallback = "/sys"},
    {.name = NULL},
};

#define TIMING_FLAGS "out input prepare time-limit timeout warm-ups config"

/* Bash completion reads the names from this. */
static char *describe_studies(void)
{
    GString *const text = g_string_new("Studies:\n");
    EACH (const study_t, study, all_studies()) {
        if (study->group != STUDY_COMMAND)
            g_string_append_printf(text, "  %-10s  %s. %s\n", study->name, study->question,
                                   study->title);
    }
    return g_string_free(text, false);
}

const command_t command_table[] = {
    {.name = "run",
     .arguments = {"DATASET", .least = 1, .most = 1},
     .summary = "train and test on one dataset, and show where the time goes",
     .examples =
         "  plab run cifar10\n  plab run emnist-letters --samples 10000 --data-dir ~/datasets\n",
     .flags = FLAGS(
         {"samples", "N", .help = "Train and test on the first N samples", .fallback = "all"}),
     .shared_flags = "config data-dir sysfs",
     .action = command_run},

    {.name = "report",
     .summary = "measure, and write the worksheet's tables, graphs and answers",
     .examples = "  plab report\n"
                 "  plab report --only profile,scaling --data-dir ~/datasets\n"
                 "  plab report --only companions --out week2\n"
                 "  plab report --lab mylab --student a123\n",
     .describe = describe_studies,
     .flags = FLAGS(
         {"only", "STUDY,...", .help = "These studies, or: worksheet (default), companions, all"},
         {"samples", "N", .help = "Training inputs of every workload, in place of the lab's",
          .setting = "workloads.mnist workloads.emnist workloads.cifar10 workloads.cifar100"}),
     .shared_flags = "out config data-dir lab student",
     .action = command_report},

    {.name = "render",
     .arguments = {"DIR", .least = 1, .most = 1},
     .summary = "make the tables, graphs and pages again from DIR/raw",
     .examples = "  plab render results\n",
     .action = command_render},

    {.name = "doctor",
     .summary = "say what this machine can measure, why not, and the fix",
     .examples = "  plab doctor\n  plab doctor --data-dir ~/datasets\n",
     .shared_flags = "config data-dir sysfs",
     .action = command_doctor},

    {.name = "data",
     .arguments = {"[DATASET...]", .least = 0, .most = G_MAXUINT},
     .summary = "download and verify datasets (default: the lab's four, 912 MB)",
     .examples = "  plab data mnist cifar10\n"
                 "  plab data --data-dir ~/datasets fashion-mnist\n"
                 "  plab data --mirror /media/usb/data\n",
     .flags = FLAGS(
         {"data-dir", "DIR",
          .help = "Where they go (default: $PLAB_DATA_DIR, else ~/.local/share/perceptron-lab)"},
         {"mirror", "URL",
          .help = "A URL or folder to use in place of the official addresses (default: "
                  "$PLAB_DATA_MIRROR)"}),
     .action = command_data},

    {.name = "sweep",
     .summary = "measure time and energy at each clock speed, then restore the clock",
     .examples = "  sudo plab sweep\n"
                 "  sudo plab sweep --config lab-clocks.ini --out week2\n"
                 "  sudo plab sweep --restore\n",
     .flags = FLAGS({"restore", .help = "Only put back the settings that a killed sweep left"}),
     .shared_flags = "out config data-dir sysfs",
     .before_parsing = privilege_lower,
     .action = command_sweep},

    {.name = "profile",
     .arguments = {"-- COMMAND...", .least = 1, .most = G_MAXUINT},
     .summary = "find where your own program spends its time, and why; it is run several times",
     .examples = "  plab profile -- ./a.out 1000\n"
                 "  plab profile --only time -- python3 script.py\n"
                 "  plab profile --only all --input words.txt --timeout 300 -- sort -u\n",
     .flags = FLAGS({"only", "PART,...", .help = "What to find out", .fallback = "time,why",
                     .choices = "time, why, counts, heap, errors, all"},
                    {"timeout", "SECONDS", .help = "Stop each run after this long",
                     .setting = "program.timeout_s"}),
     .shared_flags = "out input prepare config",
     .action = command_profile},

    {.name = "race",
     .arguments = {"[FILE... | FOLDER | ARCHIVE]", .least = 0, .most = G_MAXUINT},
     .summary = "check, time, explain and score code for an exercise; it runs the code",
     .examples = "  plab race --new mine.c\n"
                 "  plab race mine.c\n"
                 "  plab race mine.c --flags -O2 --flags '-O3 -march=native' --cc gcc --cc clang\n"
                 "  plab race --lab faster --new tiles.c\n"
                 "  plab race --lab faster tiles.c\n"
                 "  plab race --lab mylab submissions.zip --marks code.csv\n",
     .flags = FLAGS(
         {"lab", "LAB", .help = "A shipped lab's name, or a lab's folder",
          .fallback = RACE_DEFAULT_LAB},
         {"exercise", "NAME", .help = "Which of its exercises (default: by the file's name)"},
         {"new", "FILE", .help = "Write the starting code to this file, to edit"},
         {"flags", "FLAGS", .help = "Compile with these too; each --flags is an entry"},
         {"cc", "CC", .help = "The compiler (default: the exercise's); each --cc is an entry"},
         {"tolerance", "X", .help = "The most that a value may be off",
          .setting = "race.tolerance"},
         {"json", .help = "Print Gradescope's results.json; for several entries, an array of them"},
         {"marks", "FILE",
          .help = "Write each student's points to this file, for plab check --marks"},
         {"no-sandbox", .help = "Run entries without bubblewrap, even a class's"},
         {"as-user", "NAME", .help = "As root: build and run entries as this user"}),
     .shared_flags = "student out config data-dir",
     .action = command_race},

    {.name = "compare",
     .arguments = {"'COMMAND' 'COMMAND'...", .least = 2, .most = COMPARED_LIMIT},
     .summary = "say whether commands are faster than the first, by how much, and why",
     .examples = "  plab compare './old 1000' './new 1000'\n"
                 "  plab compare --input words.txt 'sort' 'LC_ALL=C sort'\n"
                 "  plab compare --tolerance 1e-9 --ignore '^time' ./plain ./tiled ./vectors\n"
                 "  plab compare --only time --same-output --fail-if-slower ./released ./built\n",
     .flags = FLAGS(
         {"fail-if-slower", .help = "Exit with 1 if a command is slower than the first"},
         {"same-output", .help = "A command whose output is not the first's is wrong"},
         {"tolerance", "X", .help = "The same, but numbers may differ by this share"},
         {"ignore", "REGEX", .help = "The same, but without the lines that match; repeatable"},
         {"check", "'COMMAND'", .help = "A run is wrong if this fails; it gets the run's output"},
         {"only", "LIST", .help = "What to measure (default: all)",
          .choices = "time, why, counts, memory, functions"},
         {"count-limit", "SECONDS", .help = "Skip a count that would take longer",
          .setting = "compare.count_limit_s"}),
     .shared_flags = TIMING_FLAGS,
     .action = command_compare},

    {.name = "scale",
     .arguments = {"--values N,N,... -- COMMAND...", .least = 1, .most = G_MAXUINT},
     .summary = "find how a command's time grows with its size, or shrinks with threads",
     .examples = "  plab scale --values 1000,3000,10000,30000,100000,300000 -- ./sort {}\n"
                 "  plab scale --values 1e3,1e4,1e5,1e6 --input words-{}.txt -- sort\n"
                 "  plab scale --threads --values 1,2,4,8 -- ./openmp-program\n",
     .flags = FLAGS(
         {"values", "N,N,...", .help = "What {} stands for, in the command, --input and --prepare"},
         {"threads", .help = "The values are thread counts, and are also set as OMP_NUM_THREADS"},
         {"cores", "N", .help = "Fit thread counts up to this; 0 is the free cores",
          .setting = "scale.cores"}),
     .shared_flags = TIMING_FLAGS,
     .action = command_scale},

    {.name = "gprof",
     .arguments = {"FILE", .least = 1, .most = 1},
     .summary = "read anybody's gprof output, and give each function's Amdahl bound",
     .examples = "  plab gprof baseline.gprof\n  gprof ./program gmon.out | plab gprof - --csv\n",
     .flags = FLAGS({"csv", .help = "Print the flat profile as CSV"},
                    {"arcs", .help = "Print who calls whom as CSV"},
                    {"all", .help = "Show every function, not the first 20"},
                    {"merge", .help = "Add up rows that share a name"}),
     .action = command_gprof},

    {.name = "perf",
     .arguments = {"FILE", .least = 1, .most = 1},
     .summary = "read any output of perf stat: its counts, IPC, mix and miss rates",
     .examples = "  perf stat -d -o counts.txt ./a.out && plab perf counts.txt\n"
                 "  perf stat -x ';' ./a.out 2>&1 | plab perf - --csv\n",
     .flags = FLAGS({"csv", .help = "Print CSV: the events, or the table chosen below"},
                    {"rates", .help = "Print only IPC, the mix and the miss rates"},
                    {"rows", .help = "Print each interval and CPU, unsummed"},
                    {"runs", .help = "Print each run of a log, not their mean"},
                    {"run", "N", .help = "Read only run N of a log, from 1"}),
     .action = command_perf},

    {.name = "amdahl",
     .arguments = {"SHARE [FACTOR]", .least = 1, .most = 2},
     .summary = "what the program gains when SHARE of its time runs FACTOR times faster",
     .examples = "  plab amdahl 46.7%\n  plab amdahl 0.467 3\n",
     .action = command_amdahl},

    {.name = "import",
     .arguments = {"DIR", .least = 1, .most = 1},
     .summary = "make a results folder from the course's own outputs, a folder or one file",
     .examples = "  plab import submissions/student-01 --out results-01\n"
                 "  plab import pe-clockrate.csv --out sweep --column 'Wall time=runtime_ms'\n",
     .flags = FLAGS(
         {"column", "HEADING=NAME", .help = "Read the column HEADING as if it were called NAME"}),
     .shared_flags = "out config",
     .action = command_import},

    {.name = "lab",
     .arguments = {"new|check|handout|tables LAB", .least = 2, .most = 2},
     .summary = "start a lab of your own, check it, or write the student's copy",
     .examples = "  plab lab new mylab\n"
                 "  plab lab check mylab\n"
                 "  plab lab tables mylab\n"
                 "  plab lab handout mylab --out for-students\n",
     .flags = FLAGS({"out", "DIR", .help = "For handout: where the student's copy goes"}),
     .action = command_lab},

    {.name = "measure",
     .summary = "measure for a lab as a student: the readings, and a blank sheet to fill in",
     .examples = "  plab measure\n"
                 "  plab measure --lab companions --only layout,branches\n"
                 "  plab measure --lab for-students --student a123 --out mine\n",
     .flags =
         FLAGS({"only", "STUDY,...",
                .help = "These of the lab's studies, or " LAB_PROGRAMS " for its own"},
               {"again", .help = "Also measure what is up to date; the earlier readings are kept"}),
     .shared_flags = "lab student out config data-dir",
     .action = command_measure},

    {.name = "worksheet",
     .summary = "print a lab's answer sheet in Markdown, blank or filled in from results",
     .examples = "  plab worksheet > worksheet.md\n"
                 "  plab worksheet --from results > key.md\n"
                 "  plab worksheet --lab mylab --student a123\n",
     .flags =
         FLAGS({"from", "DIR", .help = "Fill it in from this results folder, as an answer key"}),
     .shared_flags = "lab student",
     .action = command_worksheet},

    {.name = "check",
     .arguments = {"PATH...", .least = 1, .most = G_MAXUINT},
     .summary = "grade answer sheets, results folders, or a whole class's download",
     .examples =
         "  plab check worksheet.md\n"
         "  plab check --lab handout results\n"
         "  plab check submissions/* > gradebook.csv\n"
         "  plab check submissions.zip --lab perceptron --marks marks.csv --feedback pages\n"
         "  plab check --json --config rubric.ini /autograder/submission\n",
     .flags = FLAGS(
         {"lab", "LAB",
          .help =
              "A shipped lab, a lab's folder or a handout; it gives everybody the same maximum"},
         {"marks", "FILE",
          .help = "Points from a person or from `plab race`; may be repeated. A new one is written "
                  "to fill in, and " PAGE_NAME " beside it"},
         {"feedback", "DIR", .help = "Write a page for each student here"},
         {"summary", "FILE",
          .help = "Write the class's worst questions, slips and similar pairs, in Markdown"},
         {"canvas", "FILE", .help = "Write the final totals as a CSV that Canvas imports"},
         {"json", NULL,
          .help = "Print Gradescope's results.json; for several paths, an array of them"},
         {"csv", NULL, .help = "Print a gradebook even for one submission"}),
     .shared_flags = "config",
     .action = command_check},

    {.name = "autograder",
     .summary = "write the zip that Gradescope builds its autograder from",
     .examples = "  plab autograder --config rubric.ini\n"
                 "  plab autograder --lab my-lab --out my-lab.zip\n",
     .flags = FLAGS({"out", "FILE", .help = "The zip", .fallback = "autograder.zip"}),
     .shared_flags = "lab config",
     .action = command_autograder},

    {.name = NULL},
};
