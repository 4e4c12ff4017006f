#include "run/liveness.h"

#include "base/clock.h"
#include "base/path.h"
#include "io/files.h"
#include "run/layout_ops.h"
#include "run/procfs.h"

#include <sys/stat.h>

#define RECENT_INTERVAL (10 * SECOND)

/* An `mtime` far in the future indicates clock skew, not activity. */
static bool is_recent(int64_t mtime, int64_t now)
{
    return mtime != UNKNOWN && mtime > now - RECENT_INTERVAL && mtime < now + RECENT_INTERVAL;
}

static const char *find_recent_change(const RunDirectory *run, int64_t now)
{
    VEC_EACH (log, run->details->logs)
        if (is_recent(get_mtime(*log), now))
            return "a log changed in the last 10 s";
    bool preparing = run->details->has_runner_files && !run->details->logs.count && !run->ended;
    return preparing && is_recent(get_mtime(run->directory), now)
               ? "its directory was created in the last 10 s"
               : NULL;
}

Liveness run_check_liveness(const RunDirectory *run, int64_t now)
{
    if (run->never_started)
        return (Liveness){RUN_STATE_DEAD, false, "it was planned, but it never started"};
    const LayoutOps *ops = run_get_ops(run);
    const char *live_reason =
        !run->is_unpacked_copy && ops->find_live_owner ? ops->find_live_owner(run) : NULL;
    if (run->complete)
        return (Liveness){RUN_STATE_COMPLETE, live_reason != NULL,
                          live_reason ? "finished, and its session is kept alive"
                                      : "its runner wrote its last files"};
    DescriptorSearch search = run->details->has_runner_files ? SEARCH_EXHAUSTIVE : SEARCH_PRODUCERS;
    if (!live_reason && !run->is_unpacked_copy && files_have_writer(&run->details->logs, search))
        live_reason = "a process has its log open for writing";
    if (live_reason)
        return (Liveness){RUN_STATE_LIVE, true, live_reason};
    const char *change = run->is_unpacked_copy ? NULL : find_recent_change(run, now);
    if (change)
        return (Liveness){RUN_STATE_LIVE, false, change};
    if (!run->details->has_runner_files)
        return (Liveness){RUN_STATE_NO_RUNNER, false, "logs with no runner files, not growing"};
    return (Liveness){RUN_STATE_DEAD, false,
                      run->ended ? "its runner ended without writing all its results"
                                 : "it is incomplete and none of its processes is running"};
}

bool run_may_be_remote(const RunDirectory *run)
{
    return !run->is_unpacked_copy && !run->ended && !run->never_started && run->directory &&
           file_is_on_network(run->directory);
}

bool run_identifies_owner(const RunDirectory *run)
{
    const struct RunDetails *details = run->details;
    const char *owner_file = run_get_ops(run)->owner_file;
    return details->session_directory || details->session.directory ||
           (owner_file && run_has_file(run, owner_file));
}

const char *run_get_session_directory(const RunDirectory *run)
{
    return run->details->session_directory;
}

const char *get_run_state_name(RunState state)
{
    static const char *const names[] = {"complete", "live", "dead", "loose"};
    return names[state];
}

static char *require_file_type(char *path, mode_t type)
{
    struct stat status;
    if (lstat(path, &status) == 0 && (status.st_mode & S_IFMT) == type)
        return path;
    free(path);
    return NULL;
}

GuestConsoleEndpoint run_get_console(const RunDirectory *run)
{
    const struct RunDetails *details = run->details;
    GuestConsoleEndpoint console = {0};
    RunnerFiles session;
    if (run->is_unpacked_copy)
        return console;
    if (details->session_directory) {
        /* A recording has only a copy of its session, without the sockets. */
        bool is_recording = run_get_ops(run)->report.recorded && !run->complete;
        const char *directory = is_recording && details->launcher.recorded_path
                                    ? details->launcher.recorded_path
                                    : details->session_directory;
        console.is_socket = true;
        VEC_EACH (machine, details->machines)
            if (!console.path)
                console.path =
                    require_file_type(xasprintf("%s/%s/serial.sock", directory, *machine), S_IFSOCK);
    } else if (details->session.directory) {
        console.path = require_file_type(path_join(details->session.directory, "console.in"), S_IFIFO);
    } else if (runner_files_find(&session, runner_files_get_root(), run->metadata[METADATA_RUN_ID].value)) {
        if (session.directory)
            console.path = require_file_type(path_join(session.directory, "console.in"), S_IFIFO);
        runner_files_free(&session);
    }
    return console;
}
