/* JSON documents. Each function takes over the value that it is given, and ends the process if that
 * is NULL, so results of Jansson's constructors need no check of their own. */
#ifndef ANAX_CLI_COMMON_DOCUMENT_H
#define ANAX_CLI_COMMON_DOCUMENT_H

#ifdef ANAX_HAVE_JANSSON

#include <jansson.h>
#include <stdio.h>

void document_set(json_t *object, const char *key, json_t *value);
void document_append(json_t *array, json_t *value);

/* A whole number stays exact, as it would not as a real. */
json_t *document_amount(double value);

/* Reals get 6 digits. A failure to write shows in ferror(to). */
void document_print(json_t *document, FILE *to);

#endif
#endif
