/* What every layer shares: views, text, errors, the clock, and what a trial is asked to do. */
#ifndef SHAKEDOWN_BASE_H
#define SHAKEDOWN_BASE_H

#include "base/error.h"
#include "base/spec.h"
#include "base/text.h"
#include "base/views.h"

#define SHAKEDOWN_VERSION "1.0.0"

/* For names of hosts and processors, and for lists of CPUs. */
enum { NAME_SIZE = 256 };

/* Monotonic, from an arbitrary origin. */
double clock_seconds(void);

#endif
