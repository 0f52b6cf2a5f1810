#include "output/shell_word.h"

#include <ctype.h>
#include <string.h>

void write_shell_word(FILE *stream, const char *word)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
    const char *mark = *word && !word[strspn(word, plain)] ? "" : "'";
    fputs(mark, stream);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", stream);
        else if (iscntrl((unsigned char)*word))
            fprintf(stream, "'$'\\%03o''", (unsigned)(unsigned char)*word);
        else
            fputc(*word, stream);
    }
    fputs(mark, stream);
}
