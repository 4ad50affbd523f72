#!/bin/sh
# The command that NERSC's users know: meshcoords -j JOBID. ANAX_MACHINE names the machine.
exec "$(dirname "$(readlink -f "$0")")/anax" topo coords "$@"
