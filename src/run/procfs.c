#include "run/procfs.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/path.h"
#include "io/files.h"
#include "run/cgroup.h"
#include "run/formats.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

static bool read_proc(int64_t pid, const char *name, Buf *text)
{
    return pid > 0 &&
           file_read(format_short_string("/proc/%" PRId64 "/%s", pid, name).text, METADATA_LIMIT, text, NULL);
}

int64_t read_pid_file(const char *directory, const char *name)
{
    char *path = path_join(directory, name);
    Buf text = {0};
    file_read(path, 4096, &text, NULL);
    Span number = span_from_string(buf_get_text(&text));
    span_skip(&number, "\xef\xbb\xbf");
    int64_t pid = strtoll(number.data, NULL, 10);
    buf_free(&text);
    free(path);
    return pid > 0 ? pid : UNKNOWN;
}

/* Whether the NUL-separated `text` contains `token`, followed by a NUL or one of `endings`. */
static bool contains_token(const Buf *text, const char *token, const char *endings)
{
    size_t length = strlen(token);
    const char *cursor = buf_get_text(text), *end = cursor + text->length;
    for (; length && (cursor = memmem(cursor, (size_t)(end - cursor), token, length)); cursor++)
        if (strchr(endings, cursor[length]))
            return true;
    return false;
}

bool process_references_directory(int64_t pid, const char *directory)
{
    Buf command = {0};
    bool matches = false;
    if (pid != getpid() && read_proc(pid, "cmdline", &command)) {
        char *real = realpath(directory, NULL);
        matches = contains_token(&command, directory, "/ ") || (real && contains_token(&command, real, "/ "));
        free(real);
    }
    buf_free(&command);
    return matches;
}

bool process_has_run_id(int64_t pid, const char *run_id)
{
    Buf command = {0}, environment = {0};
    bool matches = false;
    if (pid != getpid() && read_proc(pid, "cmdline", &command) && command.length) {
        char *variable = xasprintf("COSIM_RUN_ID=%s", run_id);
        /* Another user's environment is unreadable, so fall back to the launcher's name. */
        matches = read_proc(pid, "environ", &environment) ? contains_token(&environment, variable, "")
                                                          : contains_token(&command, "cosim_launch.sh", "");
        free(variable);
    }
    buf_free(&command);
    buf_free(&environment);
    return matches;
}

/* Returns the wall time at which a process started, from the text of its stat file; or UNKNOWN. */
static int64_t parse_start_time(const char *status)
{
    enum { FIELDS_BEFORE_START_TIME = 20 };
    const char *name_end = strrchr(status, ')');
    if (!name_end)
        return UNKNOWN;
    Span rest = span_from_string(name_end), field;
    for (int i = 0; i < FIELDS_BEFORE_START_TIME; i++)
        span_next(&rest, ' ', &field);
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    int64_t since_boot = strtoll(rest.data, NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK));
    return clock_get_realtime() - (uptime.tv_sec * SECOND + uptime.tv_nsec) + since_boot;
}

bool process_is_recorder(int64_t pid, int64_t started)
{
    Buf status = {0};
    read_proc(pid, "stat", &status);
    const char *name = strchr(buf_get_text(&status), '('), *end = strrchr(buf_get_text(&status), ')');
    bool matches = str_starts_with(name, "(cosimtop") && str_starts_with(end, ") ") && end[2] != 'Z' &&
                   started != UNKNOWN;
    if (matches) {
        int64_t process_start = parse_start_time(buf_get_text(&status));
        /* The recorder may hash a large binary before it records its start time. */
        matches = started > process_start - 5 * SECOND && started < process_start + 120 * SECOND;
    }
    buf_free(&status);
    return matches;
}

typedef struct {
    uint64_t path_hash;
    bool is_lock_file; /* its name ends in .lock */
    int pid, fd;
} OpenFile;

/* A process of which only the lowest descriptors are listed. */
typedef struct {
    int pid;
    int64_t start_time, written_bytes; /* UNKNOWN until they are read */
} PartlyListedProcess;

/* Files are identified by their link targets in /proc, because stat() could block on an unresponsive
 * mount. Each descriptor costs a system call, so a refresh lists only the lowest of a process that has many.
 * complete_open_files lists the others where they can matter. */
static struct {
    pthread_mutex_t lock;
    int64_t read_at;
    VEC(OpenFile) files;
    VEC(PartlyListedProcess) partly_listed;
} open_files = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void add_open_file(int pid, int directory_fd, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = is_digit(name[0]) ? readlinkat(directory_fd, name, target, sizeof target) : 0;
    if (length > 0 && target[0] == '/')
        *VEC_PUSH(open_files.files) = (OpenFile){hash_bytes(HASH_SEED, target, (size_t)length),
                                                 length > 5 && memcmp(target + length - 5, ".lock", 5) == 0,
                                                 pid, (int)strtol(name, NULL, 10)};
}

/* Lists about `max_count` descriptors of `pid`, lowest first, and returns whether it may have more. readdir()
 * would make the kernel look up a thousand at a time. */
static bool add_open_files(int pid, size_t max_count)
{
    int directory_fd = open(format_short_string("/proc/%d/fd", pid).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory_fd < 0)
        return false;
    enum { ENTRY_SIZE = 24, DOT_ENTRY_COUNT = 2 };
    struct dirent64 buffer[16];
    size_t count = 0,
           buffer_size =
               (MIN(max_count, sizeof buffer / ENTRY_SIZE - DOT_ENTRY_COUNT) + DOT_ENTRY_COUNT) * ENTRY_SIZE;
    for (ssize_t size; count < max_count && (size = getdents64(directory_fd, buffer, buffer_size)) > 0;)
        for (const char *cursor = (const char *)buffer; cursor < (const char *)buffer + size;) {
            const struct dirent64 *entry = (const void *)cursor;
            count += is_digit(entry->d_name[0]);
            add_open_file(pid, directory_fd, entry->d_name);
            cursor += entry->d_reclen;
        }
    close(directory_fd);
    return count >= max_count;
}

/* Linux reports the count as the directory's size since version 6.2, and 0 before. */
static int64_t count_descriptors(int pid)
{
    struct stat status;
    return stat(format_short_string("/proc/%d/fd", pid).text, &status) == 0 ? status.st_size : 0;
}

static void refresh_open_files(void)
{
    enum { STANDARD_STREAM_COUNT = 3, LOW_DESCRIPTOR_COUNT = 20 };
    if (open_files.read_at && clock_get_monotonic() - open_files.read_at < SECOND)
        return;
    open_files.files.count = open_files.partly_listed.count = 0;
    bool has_counts = count_descriptors(getpid()) > 0;
    Strings names = {0};
    directory_list("/proc", &names, NULL);
    VEC_EACH (name, names) {
        int pid = (int)strtol(*name, NULL, 10);
        int64_t count = pid > 0 && has_counts ? count_descriptors(pid) : UNKNOWN;
        if (pid > 0 && count &&
            add_open_files(pid, count > LOW_DESCRIPTOR_COUNT ? STANDARD_STREAM_COUNT : LOW_DESCRIPTOR_COUNT))
            *VEC_PUSH(open_files.partly_listed) = (PartlyListedProcess){pid, UNKNOWN, UNKNOWN};
    }
    strings_free(&names);
    open_files.read_at = clock_get_monotonic();
}

/* Whether `process` can have produced `file`: it started before the last change, and has written as many
 * bytes. The margin allows for a file server's clock. */
static bool may_have_produced(PartlyListedProcess *process, const struct stat *file)
{
    Buf text = {0};
    if (process->written_bytes == UNKNOWN) {
        read_proc(process->pid, "io", &text);
        const char *written = strstr(buf_get_text(&text), "wchar:");
        process->written_bytes = written ? strtoll(written + strlen("wchar:"), NULL, 10) : INT64_MAX;
        buf_clear(&text);
    }
    bool has_written_enough = process->written_bytes >= file->st_size;
    if (has_written_enough && process->start_time == UNKNOWN && read_proc(process->pid, "stat", &text))
        process->start_time = parse_start_time(buf_get_text(&text));
    buf_free(&text);
    return has_written_enough && process->start_time <= (file->st_ctime + 60) * SECOND;
}

/* Lists all descriptors of the processes that can have produced `file`, or of every process if that is NULL.
 */
static void complete_open_files(const struct stat *file)
{
    refresh_open_files();
    size_t kept_count = 0;
    VEC_EACH (process, open_files.partly_listed)
        if (!file || may_have_produced(process, file))
            add_open_files(process->pid, SIZE_MAX);
        else
            open_files.partly_listed.items[kept_count++] = *process;
    open_files.partly_listed.count = kept_count;
}

static bool is_writing(const char *fdinfo)
{
    const char *flags = strstr(fdinfo, "flags:");
    return flags && (strtol(flags + strlen("flags:"), NULL, 8) & O_ACCMODE) != O_RDONLY;
}

static bool is_locking(const char *fdinfo)
{
    return strstr(fdinfo, "FLOCK");
}

static bool read_target(const OpenFile *file, char target[PATH_MAX])
{
    ssize_t length =
        readlink(format_short_string("/proc/%d/fd/%d", file->pid, file->fd).text, target, PATH_MAX - 1);
    target[MAX(length, 0)] = '\0';
    return length > 0;
}

/* The cached list may be a second old, and descriptor numbers are reused. */
static bool has_same_target(const OpenFile *file)
{
    char target[PATH_MAX];
    return read_target(file, target) && hash_bytes(HASH_SEED, target, strlen(target)) == file->path_hash;
}

/* Whether some descriptor of the file passes `predicate`, which gets the text of its fdinfo. `pid` 0 is any
 * process. */
static bool is_open(const char *path, int64_t pid, DescriptorSearch search,
                    bool (*predicate)(const char *fdinfo))
{
    struct stat status;
    char *real = stat(path, &status) == 0 ? realpath(path, NULL) : NULL;
    if (!real)
        return false;
    uint64_t hash = hash_bytes(HASH_SEED, real, strlen(real));
    free(real);
    bool found = false;
    pthread_mutex_lock(&open_files.lock);
    complete_open_files(search == SEARCH_PRODUCERS ? &status : NULL);
    VEC_EACH (file, open_files.files) {
        Buf fdinfo = {0};
        if (!found && file->path_hash == hash && (!pid || pid == file->pid) &&
            read_proc(file->pid, format_short_string("fdinfo/%d", file->fd).text, &fdinfo))
            found = predicate(buf_get_text(&fdinfo)) && has_same_target(file);
        buf_free(&fdinfo);
    }
    pthread_mutex_unlock(&open_files.lock);
    return found;
}

char *processes_find_lock_file(const char *suffix)
{
    char *found = NULL, target[PATH_MAX];
    pthread_mutex_lock(&open_files.lock);
    complete_open_files(NULL);
    VEC_EACH (file, open_files.files)
        if (!found && file->is_lock_file && read_target(file, target) && str_ends_with(target, suffix))
            found = xstrdup(target);
    pthread_mutex_unlock(&open_files.lock);
    return found;
}

bool files_have_writer(const Strings *paths, DescriptorSearch search)
{
    VEC_EACH (path, *paths)
        if (is_open(*path, 0, search, is_writing))
            return true;
    return false;
}

/* Returns the state letter of `pid`, or 0 if it does not exist. Sets `parent` to its parent's pid. */
static char read_state(int64_t pid, int64_t *parent)
{
    Buf status = {0};
    const char *end = read_proc(pid, "stat", &status) ? strrchr(buf_get_text(&status), ')') : NULL;
    char state = *(end && strlen(end) > 4 ? end + 2 : "");
    *parent = state ? strtoll(end + 4, NULL, 10) : 0;
    buf_free(&status);
    return state;
}

/* gem5 quotes some arguments when it prints `command`, so separators and quotes are ignored. */
static bool is_running_command(int64_t pid, const char *command)
{
    Buf cmdline = {0};
    bool same = read_proc(pid, "cmdline", &cmdline) && cmdline.length;
    for (size_t i = 0; same && i <= cmdline.length; i++) {
        command += strspn(command, " '\"");
        if (i == cmdline.length)
            same = !*command;
        else if (cmdline.data[i] && !strchr(" '\"", cmdline.data[i]))
            same = *command++ == cmdline.data[i];
    }
    buf_free(&cmdline);
    return same;
}

static bool belongs_to_run(int64_t pid, const Strings *paths, const Strings *commands)
{
    enum { MAX_ANCESTORS = 16 };
    VEC_EACH (command, *commands)
        if (is_running_command(pid, *command))
            return true;
    for (int i = 0; i < MAX_ANCESTORS && pid > 1; i++) {
        VEC_EACH (path, *paths)
            if (is_open(*path, pid, SEARCH_PRODUCERS, is_writing))
                return true;
        read_state(pid, &pid);
    }
    return false;
}

/* `thawed` caches the memberships that are not frozen, since most processes share a few. */
static bool is_frozen(int64_t pid, Strings *thawed)
{
    Buf membership = {0};
    bool is_unchecked = read_proc(pid, "cgroup", &membership);
    VEC_EACH (known, *thawed)
        is_unchecked = is_unchecked && !str_equals(*known, buf_get_text(&membership));
    bool frozen = is_unchecked && cgroup_is_frozen(buf_get_text(&membership), CGROUP_ROOT);
    if (is_unchecked && !frozen)
        strings_add(thawed, buf_get_text(&membership));
    buf_free(&membership);
    return frozen;
}

bool process_is_stopped(const Strings *paths, const Strings *commands)
{
    Strings names = {0}, thawed = {0};
    bool found = false;
    directory_list("/proc", &names, NULL);
    VEC_EACH (name, names) {
        int64_t pid, parent;
        char state = (char)(!found && str_to_int(*name, &pid) ? read_state(pid, &parent) : 0);
        bool stopped =
            state == 'T' || state == 't' || ((state == 'S' || state == 'D') && is_frozen(pid, &thawed));
        found |= stopped && belongs_to_run(pid, paths, commands);
    }
    strings_free(&thawed);
    strings_free(&names);
    return found;
}

bool file_is_locked(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    Buf locks = {0};
    file_read("/proc/locks", METADATA_LIMIT, &locks, NULL);
    ShortString identity = format_short_string(" %02x:%02x:%ju ", major(status.st_dev), minor(status.st_dev),
                                               (uintmax_t)status.st_ino);
    bool listed = strstr(buf_get_text(&locks), identity.text);
    buf_free(&locks);
    /* /proc/locks shows another device number on some file systems. It can also omit a lock whose creator has
     * exited, which is then held by an inherited descriptor. */
    return listed || is_open(path, 0, SEARCH_EXHAUSTIVE, is_locking);
}
