#ifndef SHAKEDOWN_OUTPUT_SHELL_WORD_H
#define SHAKEDOWN_OUTPUT_SHELL_WORD_H

#include <stdio.h>

/* Quotes the word for a shell. A control character becomes $'\ooo', so the word is one line. */
void write_shell_word(FILE *stream, const char *word);

#endif
