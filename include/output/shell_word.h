#ifndef SHAKEDOWN_OUTPUT_SHELL_WORD_H
#define SHAKEDOWN_OUTPUT_SHELL_WORD_H

#include <stdio.h>

/* As a shell reads it back. A control character goes as $'\ooo', so a command stays on one line. */
void write_shell_word(FILE *stream, const char *word);

#endif
