/* A small solve on one rank, to see whether a way of solving works before it is trusted. */
#ifndef SHAKEDOWN_TRIAL_SELF_TEST_H
#define SHAKEDOWN_TRIAL_SELF_TEST_H

#include "trial.h"

/* Local. It solves on this rank's GPU with one thread and checks the residual, but measures
 * nothing. The result is TRIAL_PASSED, TRIAL_STOPPED after a signal, or another status with a
 * `cause`. Call the FP32 form for every mixed precision. */
typedef enum trial_status self_test_function(const struct gpu_method *method,
                                             enum precision precision,
                                             const struct placement *placement, struct text *cause);
self_test_function trial_self_test_fp64, trial_self_test_fp32;

#endif
