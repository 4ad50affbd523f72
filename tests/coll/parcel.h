/* The buffer of one message, between guard bytes. Its contents follow from a label that the sender
 * and the receiver both know. */
#ifndef ANAX_TESTS_COLL_PARCEL_H
#define ANAX_TESTS_COLL_PARCEL_H

#include "survey.h"

struct parcel {
    char *allocation, *data;
    size_t bytes;
    uint64_t label;
    bool is_shareable;
};

/* Filled for a send, and blank for a receive. */
struct parcel parcel_make(anax_direction direction, size_t bytes, uint64_t label,
                          bool is_shareable);

/* Each checks the contents and the guards, and frees the parcel. */
void parcel_expect_full(struct parcel *parcel);
void parcel_expect_blank(struct parcel *parcel);

#endif
