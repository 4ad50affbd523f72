/* Each rank of an MPI job prints its cname, its NID and its coordinates, and its right-hand
 * neighbour's NID. Built without MPI, it takes its rank from PMI alone. */
#include <anax/machine.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static void require(int succeeded)
{
    if (succeeded)
        return;
    fprintf(stderr, "%s\n", anax_last_error());
    exit(EXIT_FAILURE);
}

int main(void)
{
    anax_location location = {.size = sizeof location};
    pmi_mesh_coord_t xyz;
    int rank, size, nid, next_nid;

#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
    require(PMI_Get_rank(&rank) == PMI_SUCCESS);
    require(PMI_Get_size(&size) == PMI_SUCCESS);
    require(PMI_Get_nid(rank, &nid) == PMI_SUCCESS);
    require(PMI_Get_meshcoord((pmi_nid_t)nid, &xyz) == PMI_SUCCESS);
    require(PMI_Get_nid((rank + 1) % size, &next_nid) == PMI_SUCCESS);
    require(anax_locate(NULL, rank, &location) == ANAX_OK);
#ifdef WITH_MPI
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Finalize();
#endif
    printf("%d %s %d %u %u %u %d\n", rank, location.name, nid, xyz.mesh_x, xyz.mesh_y, xyz.mesh_z,
           next_nid);
    return EXIT_SUCCESS;
}
