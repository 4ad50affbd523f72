#ifndef ANAX_TESTS_FUZZ_TRAFFIC_H
#define ANAX_TESTS_FUZZ_TRAFFIC_H

#include <stddef.h>
#include <stdint.h>

/* How often a reader has accepted its input. */
extern int traffic_accepted;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
