#include "run/scan.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/hash_map.h"
#include "base/parallel.h"
#include "base/path.h"
#include "io/files.h"
#include "run/content_detection.h"
#include "run/file_names.h"
#include "run/layout.h"
#include "run/layout_ops.h"

#include <errno.h>
#include <unistd.h>

/* Maximum number of files per directory whose content is examined for log lines. */
#define MAX_PROBED_FILES 16

/* The read-ahead adapts its length, so that one step takes about this long on a slow file system too. */
#define READ_AHEAD_TIME (4 * MILLISECOND)
enum { MAX_READ_AHEAD = 256 };

typedef struct {
    char *path;
    ScanKind kind; /* SCAN_RUN: a directory that is not yet visited */
    Layout layout;
    DirectoryListing listing; /* its `path` is NULL until the directory is read */
    int error_number;         /* of reading it, or 0 */
    uint64_t change_hash;
} PendingDirectory;

struct DirectoryScan {
    char *root, *current;
    VEC(PendingDirectory) pending; /* a stack */
    Strings links;                 /* symbolic links, followed last so that runs get their real paths */
    HashMap visited;               /* by device and inode, against links that loop or repeat */
    Strings directories;
    ChangeHashFunction *compute_hash; /* NULL without read-ahead */
    int thread_count;
    size_t read_ahead_count;
};

static bool mark_visited(DirectoryScan *scan, const DirectoryListing *listing)
{
    uint64_t key = hash_number(hash_number(HASH_SEED, (int64_t)listing->device), (int64_t)listing->inode);
    bool is_new = hash_map_get(&scan->visited, key) < 0;
    hash_map_put(&scan->visited, key, 0);
    return is_new;
}

static void push_pending(DirectoryScan *scan, char *path, ScanKind kind)
{
    *VEC_PUSH(scan->pending) = (PendingDirectory){.path = path, .kind = kind};
}

/* Whether a live run's directories will appear below the root. */
static bool is_session_in_scan(const DirectoryScan *scan, const RunnerFiles *session)
{
    if (is_same_file(scan->root, runner_files_get_root()))
        return true;
    char *checkout = runner_files_find_checkout(session);
    if (!checkout)
        return !session->artifacts && str_equals(path_get_name(scan->root), "artifacts");
    char *artifacts = path_join(checkout, "artifacts");
    bool belongs = is_path_below(session->artifacts, scan->root) || is_same_file(artifacts, scan->root) ||
                   is_same_file(checkout, scan->root);
    free(artifacts);
    free(checkout);
    return belongs;
}

static void push_sessions(DirectoryScan *scan)
{
    char *root = path_make_absolute(runner_files_get_root());
    Strings names = {0};
    directory_list(root, &names, NULL);
    VEC_EACH (name, names) {
        char *path = path_join(root, *name);
        RunnerFiles session = {0};
        /* Once its directory exists, which in layout B is from the start, the run is found there. */
        if (str_ends_with(*name, ".session") && runner_files_find_by_path(&session, path) &&
            str_equals(session.directory, path) && !(session.artifacts && file_exists(session.artifacts)) &&
            is_session_in_scan(scan, &session) && runner_files_is_alive(&session))
            *VEC_PUSH(scan->pending) =
                (PendingDirectory){.path = xstrdup(session.console_log ? session.console_log : path),
                                   .kind = SCAN_SESSION,
                                   .layout = layout_from_ops(&original_layout)};
        runner_files_free(&session);
        free(path);
    }
    strings_free(&names);
    free(root);
}

/* Set when the current directory stands for its artifacts/ and .cosim/ alone. */
static char *default_root;

const char *scan_choose_default_root(void)
{
    if (!file_is_directory("artifacts"))
        return ".";
    if (!file_is_directory(".cosim"))
        return "artifacts";
    if (!default_root)
        default_root = path_make_absolute(".");
    return ".";
}

DirectoryScan *scan_open(const char *root)
{
    DirectoryScan *scan = xcalloc(1, sizeof *scan);
    scan->root = path_make_absolute(root);
    if (str_equals(scan->root, default_root)) {
        push_pending(scan, path_join(scan->root, ".cosim"), SCAN_RUN);
        push_pending(scan, path_join(scan->root, "artifacts"), SCAN_RUN);
    } else {
        push_pending(scan, xstrdup(scan->root), SCAN_RUN);
    }
    push_sessions(scan);
    return scan;
}

void scan_enable_read_ahead(DirectoryScan *scan, int thread_count, ChangeHashFunction *compute_hash)
{
    scan->compute_hash = compute_hash;
    scan->thread_count = thread_count;
}

static bool contains_logs(const DirectoryListing *listing, bool with_subdirectories)
{
    int probed_count = 0;
    bool found = false;
    VEC_EACH (entry, listing->entries)
        found |= entry->is_regular && detect_role_by_name(entry->name) != ROLE_IGNORED;
    VEC_EACH (entry, listing->entries) {
        if (found)
            break;
        bool subdirectory =
            entry->is_directory && with_subdirectories && layout_is_log_directory(entry->name);
        if (!subdirectory && !(entry->is_regular && name_may_be_log(entry->name)))
            continue;
        char *path = path_join(listing->path, entry->name);
        if (subdirectory) {
            DirectoryListing subdirectory_listing;
            found = listing_read(&subdirectory_listing, path, NULL) &&
                    contains_logs(&subdirectory_listing, false);
            listing_free(&subdirectory_listing);
        } else {
            bool compressed_log =
                entry->name[name_get_uncompressed_length(entry->name)] && strstr(entry->name, ".log.");
            found = compressed_log || detect_role_by_hint(entry->name) != ROLE_IGNORED ||
                    (probed_count++ < MAX_PROBED_FILES && content_is_text(path) &&
                     detect_role_by_content(path, false) != ROLE_IGNORED);
        }
        free(path);
    }
    return found;
}

static void push_planned(DirectoryScan *scan, const DirectoryListing *listing)
{
    for (Layout layout = 0; layout < layout_get_count(); layout++) {
        Strings paths = {0};
        if (layout_get_ops(layout)->list_planned_runs)
            layout_get_ops(layout)->list_planned_runs(listing, &paths);
        for (size_t i = 0; i < paths.count; i++) {
            bool repeated = i && str_equals(paths.items[i], paths.items[i - 1]);
            if (!repeated && is_path_below(paths.items[i], listing->path))
                *VEC_PUSH(scan->pending) = (PendingDirectory){
                    .path = xstrdup(paths.items[i]), .kind = SCAN_PLANNED, .layout = layout};
        }
        strings_free(&paths);
    }
}

static void push_children(DirectoryScan *scan, const DirectoryListing *listing, bool has_logs)
{
    strings_add(&scan->directories, listing->path);
    push_planned(scan, listing);
    VEC_EACH (entry, listing->entries) {
        const char *name = entry->name;
        /* Of hidden directories only .cosim holds runs; those inside it are sessions being built. */
        bool skipped = layout_is_private_directory(name) || (has_logs && layout_is_log_directory(name)) ||
                       (name[0] == '.' && !str_equals(name, ".cosim")) || str_ends_with(name, ".session");
        if (entry->is_directory && !skipped && entry->is_link)
            *VEC_PUSH(scan->links) = path_join(listing->path, name);
        else if (entry->is_directory && !skipped)
            push_pending(scan, path_join(listing->path, name), SCAN_RUN);
        else if (entry->is_regular && name_is_bundle(name))
            push_pending(scan, path_join(listing->path, name), SCAN_BUNDLE);
    }
}

/* Reads the directory at `depth` below the top of the stack. */
static void read_pending(void *context, size_t depth)
{
    const DirectoryScan *scan = context;
    PendingDirectory *directory = &scan->pending.items[scan->pending.count - 1 - depth];
    if (directory->kind != SCAN_RUN || directory->listing.path)
        return;
    int fd = listing_open(&directory->listing, directory->path);
    if (fd < 0) {
        directory->error_number = errno;
        return;
    }
    directory->layout = detect_layout(&directory->listing);
    if (scan->compute_hash && layout_has_runner_files(&directory->listing, directory->layout))
        directory->change_hash = scan->compute_hash(&directory->listing, fd);
    close(fd);
}

static void read_ahead(DirectoryScan *scan)
{
    int64_t start = clock_get_monotonic();
    size_t count = MIN(MAX(scan->read_ahead_count, 1), scan->pending.count);
    parallel_for_each(count, scan->thread_count, read_pending, scan);
    if (scan->compute_hash)
        scan->read_ahead_count = clock_get_monotonic() - start < READ_AHEAD_TIME
                                     ? MIN(MAX(2 * count, scan->read_ahead_count), MAX_READ_AHEAD)
                                     : count / 2;
}

/* Returns whether `directory` is an entry itself. */
static bool visit_directory(DirectoryScan *scan, const PendingDirectory *directory, ScanEntry *entry)
{
    const DirectoryListing *listing = &directory->listing;
    int error_number = directory->error_number;
    if (error_number) {
        entry->kind = SCAN_UNREADABLE;
        return error_number != ENOENT && error_number != ENOTDIR && error_number != ELOOP;
    }
    if (!mark_visited(scan, listing))
        return false;
    entry->mtime = listing->mtime;
    const LayoutOps *ops = layout_get_ops(entry->layout);
    bool listed = ops->lacks_runner
                      ? !is_same_file(entry->path, runner_files_get_root()) && contains_logs(listing, true)
                      : !ops->is_listed || ops->is_listed(listing, scan->root);
    /* A log in this directory must not hide the runs below it. */
    if (!layout_has_runner_files(listing, entry->layout))
        push_children(scan, listing, listed);
    return listed;
}

bool scan_next(DirectoryScan *scan, ScanEntry *entry)
{
    while (scan->pending.count || scan->links.count) {
        if (!scan->pending.count)
            push_pending(scan, scan->links.items[--scan->links.count], SCAN_RUN);
        const PendingDirectory *top = &scan->pending.items[scan->pending.count - 1];
        if (top->kind == SCAN_RUN && !top->listing.path)
            read_ahead(scan);
        PendingDirectory next = scan->pending.items[--scan->pending.count];
        free(scan->current);
        scan->current = next.path;
        *entry =
            (ScanEntry){next.path, next.kind, next.layout, UNKNOWN, next.listing.inode, next.change_hash};
        if (next.kind != SCAN_RUN) {
            entry->mtime = get_mtime(next.path);
            return true;
        }
        bool listed = visit_directory(scan, &next, entry);
        listing_free(&next.listing);
        if (listed)
            return true;
    }
    return false;
}

const Strings *scan_get_directories(const DirectoryScan *scan)
{
    return &scan->directories;
}

uint64_t scan_hash_directories(const Strings *directories, int64_t *latest)
{
    uint64_t hash = HASH_SEED;
    *latest = UNKNOWN;
    VEC_EACH (directory, *directories) {
        int64_t mtime = get_mtime(*directory);
        hash = hash_number(hash, mtime);
        if (mtime > *latest && mtime <= clock_get_realtime())
            *latest = mtime;
    }
    Strings names = {0};
    directory_list(runner_files_get_root(), &names, NULL);
    VEC_EACH (name, names) {
        char *path = str_ends_with(*name, ".session") ? path_join(runner_files_get_root(), *name) : NULL;
        if (path)
            hash = hash_number(hash_text(hash, *name), get_mtime(path));
        free(path);
    }
    strings_free(&names);
    return hash;
}

void scan_close(DirectoryScan *scan)
{
    if (!scan)
        return;
    VEC_EACH (pending, scan->pending) {
        free(pending->path);
        listing_free(&pending->listing);
    }
    VEC_FREE(scan->pending);
    strings_free(&scan->links);
    hash_map_free(&scan->visited);
    strings_free(&scan->directories);
    free(scan->current);
    free(scan->root);
    free(scan);
}

PathKind scan_classify_path(const char *path)
{
    if (str_equals(path, "-") || !file_is_directory(path))
        return PATH_RUN;
    DirectoryScan *scan = scan_open(path);
    PathKind kind = str_ends_with(scan->root, ".session") ? PATH_RUN : PATH_EMPTY;
    bool named_logs = false;
    for (ScanEntry entry; kind != PATH_ARCHIVE && scan_next(scan, &entry);) {
        if (str_equals(entry.path, scan->root)) {
            DirectoryListing listing;
            listing_read(&listing, entry.path, NULL);
            VEC_EACH (file, listing.entries)
                named_logs |= detect_role_by_name(file->name) != ROLE_IGNORED;
            listing_free(&listing);
            kind = PATH_RUN;
        } else if (kind == PATH_EMPTY ||
                   (entry.kind == SCAN_RUN && (!named_logs || entry.layout != NO_LAYOUT))) {
            kind = PATH_ARCHIVE;
        }
    }
    scan_close(scan);
    return kind;
}

bool scan_is_run_group(const char *path)
{
    DirectoryListing listing;
    bool is_group =
        listing_read(&listing, path, NULL) && layout_get_ops(detect_layout(&listing))->is_run_group;
    listing_free(&listing);
    return is_group;
}

char *run_find_archive(const RunDirectory *run)
{
    if (str_equals(run->path, "-"))
        return NULL;
    char *checkout = runner_files_find_checkout(&run->details->session);
    if (checkout) {
        char *archive = path_join(checkout, "artifacts");
        free(checkout);
        return archive;
    }
    const char *location =
        run->details->session.run_id && run->details->listing.path ? run->directory : run->path;
    const char *closest = NULL;
    for (const char *cursor = location; (cursor = strstr(cursor, "/artifacts/")); cursor++)
        closest = cursor;
    if (closest)
        return xstrndup(location, (size_t)(closest - location) + strlen("/artifacts"));
    /* A regression runs each program once, so the other runs of a program are in other regressions. */
    char *parent = path_get_parent(location);
    if (run->is_unpacked_copy || !scan_is_run_group(parent))
        return parent;
    char *grandparent = path_get_parent(parent);
    free(parent);
    return grandparent;
}
