#include "io/directory_listing.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/path.h"
#include "io/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC)

int64_t stat_get_mtime(const struct stat *status)
{
    return MIN(MAX(status->st_mtim.tv_sec, 0), INT64_MAX / SECOND - 1) * SECOND + status->st_mtim.tv_nsec;
}

static int compare_by_name(const void *a, const void *b)
{
    return strcmp(((const DirectoryEntry *)a)->name, ((const DirectoryEntry *)b)->name);
}

static void add_entry(DirectoryListing *listing, int fd, const struct dirent64 *entry, bool follow_links)
{
    if (entry->d_name[0] == '.' && (str_equals(entry->d_name, ".") || str_equals(entry->d_name, "..")))
        return;
    struct stat status;
    mode_t type = (mode_t)DTTOIF(entry->d_type);
    if (follow_links && (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) &&
        fstatat(fd, entry->d_name, &status, 0) == 0)
        type = status.st_mode;
    *VEC_PUSH(listing->entries) =
        (DirectoryEntry){xstrdup(entry->d_name), S_ISDIR(type), S_ISREG(type), entry->d_type == DT_LNK};
}

/* Takes `fd`, the result of opening `path`, and returns it. */
static int read_entries(DirectoryListing *listing, int fd, const char *path, bool follow_links, Error *error)
{
    int open_errno = errno;
    *listing = (DirectoryListing){.path = xstrdup(path)};
    if (fd < 0) {
        error_set_for_path(error, path, "%s", strerror(open_errno));
        errno = open_errno;
        return fd;
    }
    struct stat status;
    if (fstat(fd, &status) == 0) {
        listing->device = status.st_dev;
        listing->inode = status.st_ino;
        listing->mtime = stat_get_mtime(&status);
    }
    struct dirent64 buffer[64];
    for (ssize_t size; (size = getdents64(fd, buffer, sizeof buffer)) > 0;)
        for (const char *cursor = (const char *)buffer; cursor < (const char *)buffer + size;) {
            const struct dirent64 *entry = (const void *)cursor;
            add_entry(listing, fd, entry, follow_links);
            cursor += entry->d_reclen;
        }
    VEC_SORT(listing->entries, compare_by_name);
    return fd;
}

int listing_open(DirectoryListing *listing, const char *path)
{
    return read_entries(listing, open(path, DIRECTORY_FLAGS), path, true, NULL);
}

int listing_open_child(DirectoryListing *listing, const DirectoryListing *parent, int parent_fd,
                       const char *name)
{
    char *path = path_join(parent->path, name);
    int fd = read_entries(listing, openat(parent_fd, name, DIRECTORY_FLAGS), path, true, NULL);
    free(path);
    return fd;
}

static bool read_and_close(DirectoryListing *listing, const char *path, bool follow_links, Error *error)
{
    int fd = read_entries(listing, open(path, DIRECTORY_FLAGS), path, follow_links, error);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

bool listing_read(DirectoryListing *listing, const char *path, Error *error)
{
    return read_and_close(listing, path, true, error);
}

bool listing_read_names(DirectoryListing *listing, const char *path, Error *error)
{
    return read_and_close(listing, path, false, error);
}

void listing_free(DirectoryListing *listing)
{
    VEC_EACH (entry, listing->entries)
        free(entry->name);
    VEC_FREE(listing->entries);
    free(listing->path);
    listing->path = NULL;
}

static int compare_name_to_entry(const void *name, const void *entry)
{
    return strcmp(name, ((const DirectoryEntry *)entry)->name);
}

bool listing_has(const DirectoryListing *listing, const char *name)
{
    return listing->entries.count && bsearch(name, listing->entries.items, listing->entries.count,
                                             sizeof(DirectoryEntry), compare_name_to_entry);
}

bool listing_has_any(const DirectoryListing *listing, const char *names)
{
    char name[256];
    for (Span rest = span_from_string(names), chunk; span_next(&rest, ',', &chunk);) {
        span_copy(name, sizeof name, chunk);
        if (listing_has(listing, name))
            return true;
    }
    return false;
}

bool listing_has_path(const DirectoryListing *listing, const char *relative)
{
    char first[256];
    size_t length = strcspn(relative, "/");
    span_copy(first, sizeof first, (Span){relative, length});
    if (!listing_has(listing, first))
        return false;
    char *path = path_join(listing->path, relative);
    bool exists = !relative[length] || file_exists(path);
    free(path);
    return exists;
}

int64_t get_mtime(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? stat_get_mtime(&status) : UNKNOWN;
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool is_path_below(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 && (path[length] == '/' || str_equals(directory, "/"));
}

uint64_t hash_file_status(uint64_t hash, const char *path)
{
    return hash_file_status_at(hash, AT_FDCWD, path);
}

uint64_t hash_file_status_at(uint64_t hash, int directory_fd, const char *path)
{
    struct stat status;
    if (fstatat(directory_fd, path, &status, 0) != 0)
        return hash_number(hash, UNKNOWN);
    hash = hash_number(hash_number(hash, (int64_t)status.st_ino), status.st_mode);
    return hash_number(hash_number(hash, status.st_size), stat_get_mtime(&status));
}
