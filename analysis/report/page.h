/* page.h: a report as one Markdown page. */
#pragma once

#include <jansson.h>

#include "analysis/report/report.h"

/* A summary from the manifest and the headlines, then every section. The caller owns it. */
char *page_markdown(report_t *report, const json_t *manifest);

void page_append_section(GString *page, const section_t *section);
