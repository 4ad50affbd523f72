/* Runs one of the operators on four devices, all from one thread, and verifies what they wrote.
 *
 *   ANAX_HCCL_STRICT=A2 ANAX_HCCL_DEVICES_PER_SERVER=1 batch_write between_servers
 *   ANAX_HCCL_STRICT=A3 batch_write many_queues
 */
#include "batch_write.h"

#include <acl/acl.h>
#include <ascendc/anax_launch.h>
#include <hccl/hccl.h>
#include <hccl/hccl_res.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The library has printed the cause. */
#define CHECK(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(1)))

namespace
{

constexpr int RANKS = 4;
constexpr size_t BYTES = POSTING_BLOCKS * SLICE_BYTES;

struct Device {
    aclrtStream stream;
    void *input, *outputs[2];
};

uint8_t input_of(int rank, size_t index)
{
    return uint8_t(1 + (rank % RANKS * 61 + index) % 251);
}

/* Whether `memory`, on a device, starts with the input of `rank`. */
bool holds_input(const void *memory, size_t bytes, int rank)
{
    uint8_t copy[BYTES];
    CHECK(aclrtMemcpy(copy, sizeof copy, memory, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    for (size_t i = 0; i < bytes; i++)
        if (copy[i] != input_of(rank, i))
            return false;
    return true;
}

Device open_device(int rank)
{
    Device device;
    uint8_t input[BYTES];
    for (size_t i = 0; i < BYTES; i++)
        input[i] = input_of(rank, i);
    CHECK(aclrtCreateStream(&device.stream));
    CHECK(aclrtMalloc(&device.input, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMemcpy(device.input, BYTES, input, BYTES, ACL_MEMCPY_HOST_TO_DEVICE));
    for (void *&output : device.outputs) {
        CHECK(aclrtMalloc(&output, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
        CHECK(aclrtMemset(output, BYTES, 0, BYTES));
    }
    return device;
}

void start(const Device &device, HcclComm comm, bool is_a2)
{
    char group[COMM_NAME_MAX_LENGTH];
    gert::TilingContext tiling;
    CHECK(HcclGetCommName(comm, group));
    CHECK(is_a2 ? tile_between_servers(&tiling, group) : tile_many_queues(&tiling, group));
    const anax::Launch how(tiling, device.stream, comm);
    if (is_a2) {
        CHECK(anax::launch(between_servers, how, device.input, device.outputs[0], anax::workspace,
                           anax::tiling));
    } else {
        CHECK(anax::launch(many_queues, how, device.input, device.outputs[0], device.outputs[1],
                           anax::workspace, anax::tiling));
        CHECK(
            HcclBarrier(comm, device.stream)); /* after which the neighbour's writes have landed */
    }
}

bool is_right(const Device &device, HcclComm comm, int rank, bool is_a2)
{
    if (is_a2) {
        const uint16_t *pieces = static_cast<const uint16_t *>(device.outputs[0]);
        return holds_input(pieces, 2 * SHORT_PIECE, rank + RANKS - 2) &&
               holds_input(pieces + SHORT_PIECE, 2 * LONG_PIECE, rank + RANKS - 3);
    }
    void *window;
    uint64_t size;
    CHECK(HcclGetHcclBuffer(comm, &window, &size));
    return holds_input(device.outputs[0], BYTES, rank) &&
           holds_input(device.outputs[1], BYTES, rank) &&
           holds_input(window, BYTES, rank + RANKS - 1);
}

} // namespace

int main(int argc, char **argv)
{
    const bool is_a2 = argc == 2 && strcmp(argv[1], "between_servers") == 0;
    if (!is_a2 && (argc != 2 || strcmp(argv[1], "many_queues") != 0)) {
        fprintf(stderr, "usage: batch_write between_servers|many_queues\n");
        return 2;
    }
    int32_t ids[RANKS] = {0, 1, 2, 3};
    HcclComm comms[RANKS];
    Device devices[RANKS];
    CHECK(HcclCommInitAll(RANKS, ids, comms));
    for (int rank : ids) {
        CHECK(aclrtSetDevice(rank));
        devices[rank] = open_device(rank);
        start(devices[rank], comms[rank], is_a2);
    }
    int wrong = 0;
    for (int rank : ids) {
        CHECK(aclrtSetDevice(rank));
        CHECK(aclrtSynchronizeStream(devices[rank].stream));
        const bool is_verified = is_right(devices[rank], comms[rank], rank, is_a2);
        printf("rank %d: %s\n", rank, is_verified ? "verified" : "WRONG");
        wrong += !is_verified;
    }
    for (int rank : ids) {
        const Device &device = devices[rank];
        CHECK(aclrtSetDevice(rank));
        CHECK(aclrtFree(device.input) || aclrtFree(device.outputs[0]) ||
              aclrtFree(device.outputs[1]) || aclrtDestroyStream(device.stream));
        CHECK(HcclCommDestroy(comms[rank]));
    }
    return wrong != 0;
}
