#include "launch/recorded.h"

#include "common/atomic_file.h"
#include "common/report.h"

#include <anax/tools/check.h>
#include <anax/tools/trace.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Where the ranks keep their journals. */
static char folder[PATH_MAX];

bool is_recording_wanted(const struct recording_uses *uses)
{
    return uses->check || uses->recording_path || uses->trace_path || uses->traffic_path;
}

/* One result that cannot be had must not cost the others, so this does not exit. */
static bool succeeds(anax_status status)
{
    if (status != ANAX_OK)
        report("%s", anax_last_error());
    return status == ANAX_OK;
}

static bool keep_if_written(struct atomic_file *file, anax_status status)
{
    if (status == ANAX_OK) {
        atomic_file_commit(file);
        return true;
    }
    report("cannot write '%s': %s", file->path, anax_last_error());
    fclose(file->stream);
    unlink(file->draft_path);
    return false;
}

static bool write_traffic(const anax_recording *recording, const char *path)
{
    struct atomic_file file;

    atomic_file_open(&file, path);
    return keep_if_written(&file, anax_trace_write_traffic(recording, file.stream));
}

/* Standard output is the program's, unless JSON was asked for. */
static FILE *stream_for(const struct recording_uses *uses)
{
    return uses->json ? stdout : stderr;
}

static bool write_trace(const anax_recording *recording, const struct recording_uses *uses)
{
    struct atomic_file file;
    uint64_t left_out;

    atomic_file_open(&file, uses->trace_path);
    if (!keep_if_written(&file,
                         anax_trace_write(recording, uses->most_traced, file.stream, &left_out)))
        return false;
    report("wrote the timeline to %s, and the traffic matrix to %s", uses->trace_path,
           uses->traffic_path);
    if (left_out)
        report("the timeline leaves out the last %llu tasks; raise --trace-limit to see them",
               (unsigned long long)left_out);
    return succeeds(
        anax_trace_summarize(recording, stream_for(uses), uses->json ? ANAX_SUMMARY_JSON : 0));
}

static bool passes_check(const anax_recording *recording, const struct recording_uses *uses)
{
    anax_report *findings = NULL;
    const bool passes = succeeds(anax_check_recording(recording, NULL, &findings)) &&
                        succeeds(anax_report_print(findings, stream_for(uses),
                                                   uses->json ? ANAX_REPORT_JSON : 0)) &&
                        anax_report_verdict(findings) == ANAX_VERDICT_PASS;

    anax_report_destroy(findings);
    return passes;
}

static bool use_recording(anax_recording *recording, const struct recording_uses *uses)
{
    const unsigned long long dropped = anax_recording_dropped(recording);
    bool is_well = true;

    if (dropped)
        report("the recording is incomplete: %llu events were dropped; raise ANAX_RECORD_LIMIT",
               dropped);
    if (uses->recording_path)
        is_well &= succeeds(anax_recording_save(recording, uses->recording_path));
    if (uses->traffic_path)
        is_well &= write_traffic(recording, uses->traffic_path);
    if (uses->trace_path)
        is_well &= write_trace(recording, uses);
    if (uses->check)
        is_well &= passes_check(recording, uses);
    anax_recording_destroy(recording);
    return is_well;
}

static void probe_files(const struct recording_uses *uses)
{
    const char *const paths[] = {uses->recording_path, uses->trace_path, uses->traffic_path};

    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        if (!paths[i])
            continue;
        for (size_t before = 0; before < i; before++)
            if (paths[before] && strcmp(paths[before], paths[i]) == 0)
                fail_usage("two results would both be written to '%s'", paths[i]);
        atomic_file_probe(paths[i]);
    }
}

int use_saved_recording(const char *path, const struct recording_uses *uses)
{
    anax_recording *recording;

    probe_files(uses);
    require(anax_recording_load(path, &recording));
    return use_recording(recording, uses) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Returns how many files it held. */
static int remove_folder(void)
{
    DIR *listing = folder[0] ? opendir(folder) : NULL;
    int files = 0;

    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        files += unlinkat(dirfd(listing), entry->d_name, 0) == 0;
    if (listing) {
        closedir(listing);
        rmdir(folder);
    }
    folder[0] = '\0';
    return files;
}

static void clean_up(void)
{
    remove_folder();
}

/* A disk's file system can hold a rank up for milliseconds, which would show in the trace. */
static const char *choose_parent(int ranks)
{
    enum { ROOM_PER_RANK = 256 << 20 };
    const char *chosen = getenv("TMPDIR");
    struct statvfs memory;

    if (chosen && *chosen)
        return chosen;
    const bool has_room = !getenv("ANAX_RECORD_LIMIT") && access("/dev/shm", W_OK) == 0 &&
                          statvfs("/dev/shm", &memory) == 0 &&
                          memory.f_bavail * memory.f_frsize / (unsigned)ranks >= ROOM_PER_RANK;
    return has_room ? "/dev/shm" : "/tmp";
}

/* The path is absolute, since ranks may change their folder. */
static void make_folder(const char *parent)
{
    char resolved[PATH_MAX];

    if (!realpath(parent, resolved) ||
        snprintf(folder, sizeof folder, "%s/anax-record-XXXXXX", resolved) >= (int)sizeof folder ||
        !mkdtemp(folder))
        fail("cannot record in '%s': %s; set TMPDIR to a folder with room", parent,
             strerror(errno));
    if (atexit(clean_up) != 0 || setenv("ANAX_RECORD", folder, 1) != 0)
        fail("cannot start recording: %s", strerror(errno));
}

static bool use_journals(const void *uses)
{
    anax_recording *recording;
    const anax_status status = anax_recording_load(folder, &recording);

    if (remove_folder() == 0) {
        report("nothing was recorded: no rank used Anax");
        return false;
    }
    return succeeds(status) && use_recording(recording, uses);
}

int launch_recorded(const struct launch_options *options, const struct recording_uses *uses)
{
    struct launch_options recorded = *options;

    probe_files(uses);
    make_folder(choose_parent(options->ranks));
    recorded.afterwards = use_journals;
    recorded.context = uses;
    return launch(&recorded);
}
