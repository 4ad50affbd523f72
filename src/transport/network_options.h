/* ANAX_FABRIC: making this machine behave like a cluster, or a provider like a stricter one. */
#ifndef ANAX_TRANSPORT_NETWORK_OPTIONS_H
#define ANAX_TRANSPORT_NETWORK_OPTIONS_H

#include "base/common.h"

/* 0 turns an option off. */
struct network_options {
    int split; /* every so many consecutive ranks pretend to be a host */
    int deal;  /* ranks are dealt over so many pretended hosts */
    int strict_registration;
    int no_completion_data;
    int no_wait_objects;
};

anax_status network_options_parse(const char *text, struct network_options *options);

#endif
