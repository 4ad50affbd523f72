/* Anax: programmable, topology-aware collective communication for CPUs.
 *
 *   Use collectives        comm.h, collectives.h, messages.h, memory.h, stream.h, recovery.h
 *   Write operators        channel.h, window.h, tasks.h, batch.h, operator.h, algorithm.h
 *   Overlap computation    server.h
 *   Build tools            record.h, machine.h, package.h, launcher.h, info.h
 *
 * The headers in <anax/tools/>, which check, trace, place and simulate, need libanax-tools, and
 * are not included here.
 *
 * These rules hold in all of them:
 * - A function that returns anax_status leaves the reason for a failure in anax_last_error().
 *   A call that is refused with ANAX_ERR_ARGUMENT changes nothing.
 * - A pointer may be NULL only where that is said. Every destroy function accepts NULL.
 * - Times are in seconds. The count of a buffer is in elements, not bytes.
 * - A struct whose first field is `size` is yours to fill in. Start it as {.size = sizeof it}, so
 *   that all you leave out is zero, and has its default. Later versions may add fields at its end.
 *   So they may where a struct that Anax makes says "May grow". No other struct will change.
 * - Later versions may add values to an enum and bits to flags. No value or prototype will change.
 * - Names that end in an underscore are not for your use. */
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
