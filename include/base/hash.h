/* Hashes that tell things apart. They are no defence against someone who tries to fool them. */
#ifndef SHAKEDOWN_BASE_HASH_H
#define SHAKEDOWN_BASE_HASH_H

#include "base.h"

#define FIRST_HASH UINT64_C(0xcbf29ce484222325)

/* `before` is FIRST_HASH, or the hash of the bytes that came before these. */
uint64_t hash_bytes(uint64_t before, const void *data, size_t bytes);

/* A hash of the running program's build id. */
uint64_t hash_build(void);

#endif
