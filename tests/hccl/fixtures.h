/* Runs a function on ranks that each have a device, an HCCL communicator and a stream. */
#ifndef ANAX_TESTS_HCCL_FIXTURES_H
#define ANAX_TESTS_HCCL_FIXTURES_H

#include "base/common.h"
#include "ranks.h"

#include <hccl/anax_ext.h>
#include <hccl/hccl.h>
#include <hccl/hccl_rank_graph.h>
#include <hccl/hccl_res.h>
#include <hccl/hcomm_primitives.h>
#include <stdio.h>
#include <stdlib.h>

#define OK(call) EXPECT_EQ(call, 0)
#define FAILS(call, code, ...) (EXPECT_EQ(call, code), EXPECT_ERROR_HAS(__VA_ARGS__))

struct member {
    uint32_t rank, size;
    HcclComm comm; /* destroyed afterwards, unless it is NULL */
    aclrtStream stream;
    struct rank *job;
    const void *context;
};

struct team {
    int ranks;
    void (*run)(struct member *self);
    const char *environment; /* NAME=VALUE pairs, with spaces between */
    int per_process;
    bool is_bare; /* the ranks get no device, communicator or stream */
    const void *context;
};

void run_team(const struct team *team);
#define RUN_TEAM(...) run_team(&(struct team){.ranks = __VA_ARGS__})

/* Collective: root info that rank 0 has made. */
HcclRootInfo share_root(struct member *self);

/* In the test's process: writes a file into a folder that is removed at its end. A ' in the text
 * stands for ". The path lasts as long. */
const char *write_file(const char *name, const char *text);

/* Makes a folder among those files, and returns the one that holds them all. */
const char *make_folder(const char *name);

#endif
