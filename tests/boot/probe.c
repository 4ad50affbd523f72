/* A rank for the tests of launchers. It takes steps as its arguments, and prints what it finds.
 *
 *   join          makes a communicator from the environment, sums over it, and prints a line
 *   split         does the same for the ranks of its own parity
 *   address       prints the address that it would offer to other hosts
 *   id=FILE       joins by an id that rank 0 leaves there, given ANAX_RANK and ANAX_SIZE
 *   load=LIBRARY  loads Open MPI, as linking with it would
 *   init, barrier, finalize    call that library
 *   hold          waits for the end of its input */
#include "boot/meeting.h"
#include "boot/service.h"
#include "engine/comm.h"

#include <anax/anax.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static anax_comm *world;
static void *mpi;

static void insist(bool condition, const char *complaint)
{
    if (condition)
        return;
    fprintf(stderr, "probe: %s\n", complaint);
    exit(EXIT_FAILURE);
}

static void require(anax_status status)
{
    insist(status == ANAX_OK, anax_last_error());
}

static bool is_loaded(const char *library)
{
    return dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

static void report(const char *step, anax_comm *comm)
{
    const int *host_of_rank;
    int hosts, sum = anax_comm_rank(comm) + 1;
    require(anax_allreduce(comm, &sum, &sum, 1, ANAX_I32, ANAX_SUM, NULL));
    require(anax_comm_domains(comm, ANAX_LAYER_HOST, &host_of_rank, &hosts));
    printf("%s rank=%d size=%d sum=%d hosts=%d pmix=%d address=%s pid=%d\n", step,
           anax_comm_rank(comm), anax_comm_size(comm), sum, hosts, is_loaded("libpmix.so.2"),
           address_text(&comm->address).chars, (int)getpid());
}

static void join(void)
{
    struct sigaction before[NSIG] = {0}, after;
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    require(anax_comm_destroy(world));
    require(anax_comm_from_env(NULL, &world));
    for (int number = 1; number < NSIG; number++)
        insist(sigaction(number, NULL, &after) || after.sa_handler == before[number].sa_handler,
               "a signal's handler has changed");
    report("join", world);
}

static void split(void)
{
    anax_comm *half;
    require(anax_comm_split(world, anax_comm_rank(world) % 2, 0, NULL, &half));
    report("split", half);
    require(anax_comm_destroy(half));
}

static void join_by_id(const char *path)
{
    struct settings settings;
    anax_id id;
    FILE *file;
    require(settings_read(&settings));
    if (settings.rank == 0) {
        require(anax_id_create(&id));
        file = fopen(path, "wb");
        insist(file && fwrite(&id, sizeof id, 1, file) == 1 && !fclose(file), "cannot write");
    }
    for (bool has_id = false; !has_id; usleep(1000)) {
        file = fopen(path, "rb");
        has_id = file && fread(&id, sizeof id, 1, file) == 1;
        insist(!file || !fclose(file), "cannot read");
    }
    require(anax_comm_create(&id, settings.rank, settings.size, NULL, &world));
    report("id", world);
}

static void print_address(void)
{
    struct settings settings;
    struct token service;
    struct meeting meeting;
    struct sockaddr_storage own;
    require(settings_read(&settings));
    const struct patience patience = {.timeout = settings.timeout};
    struct invitation invitation = {.interface = settings.interface};
    require(service_acquire(&service));
    require(invitation_from_environment(&invitation, &settings, &patience));
    require(meeting_attend(&meeting, &invitation, &service, &patience));
    require(meeting_exchange(&meeting, NULL, 0, NULL, true));
    require(meeting_leave(&meeting, meeting_own_address(&meeting, &own)));
    const struct address address = address_from_socket((struct sockaddr *)&own);
    printf("address rank=%d address=%s\n", invitation.rank, address_text(&address).chars);
}

/* None of these minds further arguments. */
static void call_mpi(const char *name, void *argument)
{
    int (*function)(void *, void *);
    void *symbol = dlsym(mpi, name);
    memcpy(&function, &symbol, sizeof function);
    insist(function && function(argument, NULL) == 0, name);
}

static void take_step(const char *step)
{
    if (strcmp(step, "join") == 0)
        join();
    else if (strcmp(step, "split") == 0)
        split();
    else if (strcmp(step, "address") == 0)
        print_address();
    else if (strncmp(step, "id=", 3) == 0)
        join_by_id(step + 3);
    else if (strncmp(step, "load=", 5) == 0)
        insist((mpi = dlopen(step + 5, RTLD_NOW | RTLD_GLOBAL)) != NULL, step);
    else if (strcmp(step, "init") == 0)
        call_mpi("MPI_Init", NULL);
    else if (strcmp(step, "barrier") == 0)
        call_mpi("MPI_Barrier", dlsym(mpi, "ompi_mpi_comm_world"));
    else if (strcmp(step, "finalize") == 0)
        call_mpi("MPI_Finalize", NULL);
    else
        insist(strcmp(step, "hold") == 0 && getchar() == EOF, step);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    require(anax_comm_destroy(world));
    return EXIT_SUCCESS;
}
