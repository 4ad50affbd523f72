#include "common/document.h"

#include "common/report.h"

#include <math.h>
#include <stdbool.h>

#ifdef ANAX_HAVE_JANSSON

void document_set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        fail("cannot make the JSON field '%s'", key);
}

void document_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        fail("cannot add to a JSON list");
}

json_t *document_amount(double value)
{
    const bool is_whole = fabs(value) < 0x1p63 && value == trunc(value);

    return is_whole ? json_integer((json_int_t)value) : json_real(value);
}

void document_print(json_t *document, FILE *to)
{
    if (!document)
        fail("cannot make the JSON document");
    json_dumpf(document, to, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    fputc('\n', to);
    json_decref(document);
}

#endif
