/* What every layer shares: views, errors, the clock, and the records of a trial. */
#ifndef SHAKEDOWN_BASE_H
#define SHAKEDOWN_BASE_H

#include "base/error.h"
#include "base/record.h"
#include "base/spec.h"
#include "base/views.h"

#define SHAKEDOWN_VERSION "0.1.0"

/* Monotonic, from an arbitrary origin. */
double clock_seconds(void);

#endif
