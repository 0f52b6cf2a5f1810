/* How the program was built. setup/build-record writes its definition. */
#ifndef SHAKEDOWN_OUTPUT_BUILD_H
#define SHAKEDOWN_OUTPUT_BUILD_H

/* What is unknown is "". The commit's size is fixed, so that another commit moves no address. */
struct build_record {
    char commit[72];
    const char *compiler, *flags;
};

/* Only the program links it, so that a commit relinks no test. In a test its address is NULL. */
extern const struct build_record this_build __attribute__((weak));

#endif
