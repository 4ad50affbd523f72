/* The libFuzzer target for the handshake and for frames. handshake.sh builds and runs it. */
#ifndef ANAX_TESTS_FUZZ_HANDSHAKE_H
#define ANAX_TESTS_FUZZ_HANDSHAKE_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* How far the inputs have got, all together. */
extern struct handshake_tally {
    size_t admitted, refused, tables, failures, dialled_frames;
} handshake_tally;

#endif
