/* interrupt.h: SIGINT, SIGQUIT, SIGTERM and SIGHUP as errors, so that cleanup runs on the way out.
 */
#pragma once

#include "common/error.h"

/* From here on these signals only set a flag, and SIGPIPE and SIGXFSZ become write errors. */
void interrupt_catch(void);

/* False, with PLAB_ERROR_INTERRUPTED, once a signal has come. */
bool interrupt_check(GError **error);

/* Go on as if none had come, to save what there is. A further signal stops that too. */
void interrupt_defer(void);

/* If a signal has come, die of it now, so that the parent sees why. */
void interrupt_resume(void);
