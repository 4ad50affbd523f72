#include "engine/signature.h"

#include "engine/hearsay.h"

#include <stdio.h>

_Static_assert(sizeof(anax_signature) == 56, "a signature has no padding");

bool signature_of(const anax_comm *comm, int rank, uint64_t call, anax_signature *signature)
{
    return shown_call_read(&page_of(comm, rank)->calls[call % CALLS_SHOWN], call, signature);
}

void signature_show_message(anax_comm *comm, const anax_operator *op)
{
    anax_signature shown = op->signature;
    shown.root = op->peer;
    shown.detail = op->tag;
    const uint64_t number = atomic_fetch_add(&comm->page->messages_begun, 1) + 1;
    shown_call_write(&comm->page->messages[number % MESSAGES_SHOWN], number, &shown);
}

/* In the order in which a difference in one explains a difference in the next. */
enum field { COLLECTIVE, COUNT, TYPE, OPERATOR, ROOT, DETAIL, ALGORITHM, FIELDS };

static const char *const field_names[FIELDS] = {
    "collective", "count", "type", "operator", "root", "counts or other arguments", "algorithm"};

enum { VALUE_BYTES = 32 };

static void name_or_number(char value[VALUE_BYTES], const char *name, long long number)
{
    if (name)
        snprintf(value, VALUE_BYTES, "%s", name);
    else
        snprintf(value, VALUE_BYTES, "%lld", number);
}

static void describe(const anax_signature *signature, char values[FIELDS][VALUE_BYTES])
{
    snprintf(values[COLLECTIVE], VALUE_BYTES, "%.*s", (int)sizeof signature->name, signature->name);
    snprintf(values[COUNT], VALUE_BYTES, "%llu", (unsigned long long)signature->count);
    name_or_number(values[TYPE], anax_dtype_name(signature->type), signature->type);
    name_or_number(values[OPERATOR], anax_op_name(signature->op), signature->op);
    name_or_number(values[ROOT], NULL, signature->root);
    snprintf(values[DETAIL], VALUE_BYTES, "digest %016llx", (unsigned long long)signature->detail);
    snprintf(values[ALGORITHM], VALUE_BYTES, "digest %08x", signature->algorithm);
}

void signature_describe(struct text *text, const anax_signature *signature, bool is_message)
{
    char values[FIELDS][VALUE_BYTES];
    describe(signature, values);
    text_add(text, "%s", *values[COLLECTIVE] ? values[COLLECTIVE] : "an operator");
    for (int field = COUNT; field <= (is_message ? TYPE : ROOT); field++)
        text_add(text, ", %s %s", field_names[field], values[field]);
    if (is_message)
        text_add(text, ", peer %d, tag %llu", signature->root,
                 (unsigned long long)signature->detail);
}

static anax_status compare_call(anax_comm *comm, int peer, uint64_t call)
{
    const int ranks[2] = {MIN(comm->rank, peer), MAX(comm->rank, peer)};
    anax_signature signatures[2];
    if (!signature_of(comm, ranks[0], call, &signatures[0]) ||
        !signature_of(comm, ranks[1], call, &signatures[1]) ||
        memcmp(&signatures[0], &signatures[1], sizeof signatures[0]) == 0)
        return ANAX_OK;
    char values[2][FIELDS][VALUE_BYTES];
    describe(&signatures[0], values[0]);
    describe(&signatures[1], values[1]);
    int field = 0;
    while (field < FIELDS && strcmp(values[0][field], values[1][field]) == 0)
        field++;
    field %= FIELDS; /* what is left is the padding of the name */
    return comm_fail(comm, FAIL(ANAX_ERR_MISMATCH,
                                "ranks disagree on the %s of call %llu (%s): rank %d has %s, but "
                                "rank %d has %s; all ranks must make the same calls in one order",
                                field_names[field], (unsigned long long)(call - counter_origin),
                                values[0][COLLECTIVE], ranks[0], values[0][field], ranks[1],
                                values[1][field]));
}

anax_status signatures_compare_known(anax_comm *comm, int peer)
{
    const uint64_t own = load_acquire(&comm->page->entered);
    const uint64_t theirs = load_acquire(&page_of(comm, peer)->entered);
    const uint64_t last = MIN(own, theirs);
    for (uint64_t back = MIN(last, CALLS_SHOWN); back > 0; back--)
        TRY(compare_call(comm, peer, last - back + 1));
    return ANAX_OK;
}

anax_status signatures_compare(anax_comm *comm, int peer)
{
    anax_signature known;
    if (is_afar(comm, peer)) {
        TRY(signatures_compare_known(comm, peer));
        if (!signature_of(comm, peer, load_acquire(&comm->page->entered), &known))
            hear_from_rank(comm, peer);
    }
    return signatures_compare_known(comm, peer);
}
