/* Anax: programmable, topology-aware collective communication for CPUs.
 *
 * To use collectives:   comm.h, collectives.h, messages.h, memory.h, stream.h
 * To write operators:   channel.h, window.h, tasks.h, operator.h, algorithm.h
 * To build tools:       record.h, launcher.h, info.h
 *
 * A function that returns anax_status leaves the reason for a failure in anax_last_error().
 * A call that is refused with ANAX_ERR_ARGUMENT changes nothing. */
#ifndef ANAX_ANAX_H
#define ANAX_ANAX_H

#include <anax/algorithm.h>
#include <anax/batch.h>
#include <anax/channel.h>
#include <anax/collectives.h>
#include <anax/comm.h>
#include <anax/info.h>
#include <anax/launcher.h>
#include <anax/machine.h>
#include <anax/memory.h>
#include <anax/messages.h>
#include <anax/operator.h>
#include <anax/package.h>
#include <anax/record.h>
#include <anax/recovery.h>
#include <anax/server.h>
#include <anax/status.h>
#include <anax/stream.h>
#include <anax/tasks.h>
#include <anax/types.h>
#include <anax/window.h>

#endif
