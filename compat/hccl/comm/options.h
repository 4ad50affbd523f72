/* How a communicator is set up: by its HcclCommConfig, else by the HCCL_* variables. */
#ifndef ANAX_HCCL_COMM_OPTIONS_H
#define ANAX_HCCL_COMM_OPTIONS_H

#include "comm/algorithms.h"

#include <anax/comm.h>
#include <hccl/anax_ext.h>

enum { INTERFACE_BYTES = 64 };

struct options {
    char name[COMM_NAME_MAX_LENGTH]; /* "" if none was given */
    uint32_t buffer_megabytes;
    bool is_deterministic;
    double exec_timeout, connect_timeout; /* as Anax takes them */
    uint32_t base_port;
    char interface[INTERFACE_BYTES]; /* a name or an address; "" leaves it to Anax */
    struct algorithms algorithms;
    anax_hccl_generation strict;
};

/* `config` may be NULL. */
anax_status options_read(const HcclCommConfig *config, struct options *options);

/* The result refers to `options`. */
anax_config options_to_config(const struct options *options);

#endif
