/* Two operators on BatchWrite: what their host and kernel sides share. */
#ifndef BATCH_WRITE_H
#define BATCH_WRITE_H

#include <kernel_tiling/kernel_tiling.h>

namespace gert
{
class TilingContext;
}

struct BatchWriteTiling {
    Mc2InitTiling init;
    Mc2CcTiling writes;
    Mc2CcTiling arrival; /* between_servers only */
};

/* ---- For A2. Each rank sends the start of `input`, as FP16, to the rank two further on, and a
 * longer piece, as BFP16, to the rank three further on. `output` gets the two that arrive. ---- */

constexpr uint32_t SHORT_PIECE = 16, LONG_PIECE = 32; /* elements of 2 bytes */

uint32_t tile_between_servers(gert::TilingContext *context, const char *group);
extern "C" void between_servers(uint8_t *input, uint8_t *output, uint8_t *workspace,
                                uint8_t *tiling);

/* ---- For A3. Each posting block copies its slice of `input` to `first` on one queue, and to
 * `second` on the other. After a barrier, `second` goes to the next rank's in window. ---- */

constexpr uint32_t POSTING_BLOCKS = 24, QUEUES = 2, SLICE_BYTES = 64;

uint32_t tile_many_queues(gert::TilingContext *context, const char *group);
extern "C" void many_queues(uint8_t *input, uint8_t *first, uint8_t *second, uint8_t *workspace,
                            uint8_t *tiling);

#endif
