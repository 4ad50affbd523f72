#include "fixtures.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FILES = 64 };

static struct {
    pid_t owner;
    char folder[PATH_MAX / 2];
    char paths[MOST_FILES][PATH_MAX];
    int count;
} files;

static void remove_files(void)
{
    if (getpid() != files.owner)
        return;
    while (files.count)
        remove(files.paths[--files.count]);
    rmdir(files.folder);
}

const char *write_file(const char *name, const char *text)
{
    if (!files.owner) {
        const char *parent = getenv("TMPDIR");
        snprintf(files.folder, sizeof files.folder, "%s/anax-hccl-XXXXXX",
                 parent ? parent : "/tmp");
        assert_non_null(mkdtemp(files.folder));
        files.owner = getpid();
        atexit(remove_files);
    }
    assert_true(files.count < MOST_FILES);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", files.folder, name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    for (; *text; text++)
        fputc(*text == '\'' ? '"' : *text, file);
    assert_int_equal(fclose(file), 0);
    return memcpy(files.paths[files.count++], path, sizeof path);
}

const char *make_folder(const char *name)
{
    const char *path = write_file(name, "");
    assert_int_equal(unlink(path), 0);
    assert_int_equal(mkdir(path, 0700), 0);
    return files.folder;
}

HcclRootInfo share_root(struct member *self)
{
    HcclRootInfo *shared = self->job->scratch;
    if (self->rank == 0)
        OK(HcclGetRootInfo(shared));
    ranks_meet(self->job);
    const HcclRootInfo root = *shared;
    ranks_meet(self->job);
    return root;
}

static void prepare(int rank, const void *context)
{
    const struct team *team = context;
    char pairs[256], port[16], *rest = pairs;
    (void)rank;
    /* Keeps the rank tables of tests that run at once apart. */
    snprintf(port, sizeof port, "%d", 1024 + getppid() % 64000);
    setenv("HCCL_IF_BASE_PORT", port, 1);
    setenv("ANAX_LOG", "off", 0);
    snprintf(pairs, sizeof pairs, "%s", team->environment ? team->environment : "");
    for (char *value; (value = strsep(&rest, " ")) && *value;) {
        const char *name = strsep(&value, "=");
        setenv(name, value, 1);
    }
}

static void run_member(struct rank *job)
{
    const struct team *team = job->context;
    struct member self = {(uint32_t)job->rank, (uint32_t)job->size, .job = job,
                          .context = team->context};
    if (!team->is_bare) {
        OK(aclrtSetDevice(job->rank));
        const HcclRootInfo root = share_root(&self);
        OK(HcclCommInitRootInfo(self.size, &root, self.rank, &self.comm));
        OK(aclrtCreateStream(&self.stream));
    }
    team->run(&self);
    if (self.stream)
        OK(aclrtDestroyStream(self.stream));
    ranks_meet(job);
    if (self.comm)
        OK(HcclCommDestroy(self.comm));
    if (!team->is_bare)
        OK(aclrtResetDevice(job->rank));
}

void run_team(const struct team *team)
{
    RUN_JOB(.ranks = team->ranks, .run = run_member, .context = team, .without_comm = true,
            .per_process = team->per_process, .prepare = prepare);
}
