/* common.h: what nearly every file needs. A module's header includes it, and its source need not.
 */
#pragma once

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/containers.h"
#include "common/error.h"
#include "common/number.h"
#include "common/text.h"
