/*
 * cpufreq_settings.h: the settings that a sweep may change, and the file that they are saved in.
 *
 * Root writes these back into sysfs, so the file holds no paths: only a policy's number, a name
 * from a fixed list (for a tunable, two plain words), and a value of the shape that it calls for.
 */
#pragma once

#include "common/error.h"

/* In the order that they must be restored. */
typedef enum {
    SETTING_NO_TURBO,
    SETTING_BOOST,
    SETTING_POLICY_BOOST,
    SETTING_TOP, /* never written: on many drivers it shows whether turbo is really on */
    SETTING_MAX,
    SETTING_MIN,
    SETTING_GOVERNOR,
    SETTING_TUNABLE, /* of a governor, which forgets it when the last policy leaves */
    SETTING_POLICY_TUNABLE,
    SETTING_SETSPEED,
    SETTING_EPP,
    SETTING_KINDS,
} setting_kind_t;

/* A limit's file shows the limit in force, which need not be what was last written to it. */
typedef enum {
    LIMIT_UNCHECKED,
    LIMIT_OWN,     /* it moved when the file's own request was withdrawn */
    LIMIT_IMPOSED, /* it stayed: the end of the range, or heat, firmware or a driver holds it */
    LIMIT_ORIGINS,
} limit_origin_t;

enum {
    SETTING_VALUE_SIZE = 32,
    SETTING_WORD_SIZE = 64,
    POLICY_LIMIT = 8192 /* the most CPUs that Linux is built for */
};

typedef struct {
    setting_kind_t kind;
    unsigned policy; /* 0 for a global one */
    char value[SETTING_VALUE_SIZE];
    limit_origin_t origin;            /* of a limit */
    char governor[SETTING_WORD_SIZE]; /* of a tunable: its folder... */
    char tunable[SETTING_WORD_SIZE];  /* ...and its file */
} setting_t;

/* Whether the machine has one of it, and not each policy. */
bool setting_is_global(setting_kind_t kind);

/* The attribute's file name. */
const char *setting_name(const setting_t *setting);

/* Copy `text` into setting->value, unless it is not of the shape that the kind has. */
bool setting_assign(setting_t *setting, const char *text);

/* Name a tunable, unless either name is more than a plain word. */
bool setting_name_tunable(setting_t *setting, const char *governor, const char *tunable);

/* In an array of setting_t; NULL if there is none. */
setting_t *setting_find(const GArray *settings, setting_kind_t kind, unsigned policy);

/* An array of setting_t to JSON and back, sorted by kind and policy. The caller owns the results.
 */
char *cpufreq_settings_print(const GArray *settings);
GArray *cpufreq_settings_parse(const char *text, GError **error);
