/* timing.h: what `plab compare` and `plab scale` share: options, and showing the results. */
#pragma once

#include "analysis/cli/cli.h"
#include "analysis/measure/study.h"

typedef struct {
    char *out;
    char *input;
    char *config;
    char *time_limit;
    char *timeout;
    char *warm_ups;
} timing_options_t;

void timing_options_clear(timing_options_t *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(timing_options_t, timing_options_clear)

#define OPTION_TEXT(name, variable, help, value)                                                   \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME, &(variable), help, value                                \
    }
#define OPTIONS_TIMING(options)                                                                    \
    OPTION_OUT((options).out),                                                                     \
        OPTION_TEXT("input", (options).input, "Each run's standard input (default: none)",         \
                    "FILE"),                                                                       \
        OPTION_TEXT("time-limit", (options).time_limit,                                            \
                    "Start no round past the eighth after this long (default: 10)", "SECONDS"),    \
        OPTION_TEXT("timeout", (options).timeout,                                                  \
                    "A run that takes longer has failed (default: 900)", "SECONDS"),               \
        OPTION_TEXT("warm-ups", (options).warm_ups, "Untimed runs of each command (default: 1)",   \
                    "N"),                                                                          \
        OPTION_CONFIG((options).config)

/* The settings, with the options' in their place. The caller owns them. */
config_t *timing_config(const timing_options_t *options, GError **error);

/* Give a setting the value of an option, unless that is NULL. */
bool timing_set(config_t *config, const char *option, const char *group, const char *key,
                const char *value, GError **error);

/* Collect the study, and print its tables, answers and warnings. The caller owns the report. */
report_t *timing_run(const timing_options_t *options, const study_t *study,
                     const collector_options_t *collecting, GError **error);

/* Whether a row of the report's table has this text in that column. */
bool timing_found(const report_t *report, const char *table, const char *column, const char *text);
