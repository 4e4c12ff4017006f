/* The entries of one directory with their types, read without a stat for each. Links are followed. */
#ifndef IO_DIRECTORY_LISTING_H
#define IO_DIRECTORY_LISTING_H

#include "base/error.h"

typedef struct {
    char *name;
    bool is_directory, is_regular, is_link;
} DirectoryEntry;

typedef struct {
    char *path;
    uint64_t device, inode;
    int64_t mtime;
    VEC(DirectoryEntry) entries; /* sorted by name */
} DirectoryListing;

/* Sets errno on failure. Free `listing` even then. */
bool listing_read(DirectoryListing *listing, const char *path, Error *error);
/* Like listing_read, but follows no symbolic link, so only the names are reliable. */
bool listing_read_names(DirectoryListing *listing, const char *path, Error *error);
/* Like listing_read, but returns a descriptor of the directory for the caller to close, or -1. */
int listing_open(DirectoryListing *listing, const char *path);
/* The same for the entry `name` of `parent`, whose descriptor is `parent_fd`. */
int listing_open_child(DirectoryListing *listing, const DirectoryListing *parent, int parent_fd,
                       const char *name);
void listing_free(DirectoryListing *listing);
bool listing_has(const DirectoryListing *listing, const char *name);
/* `names` is comma-separated. */
bool listing_has_any(const DirectoryListing *listing, const char *names);
/* Whether the path `relative` exists below the listed directory. */
bool listing_has_path(const DirectoryListing *listing, const char *relative);

/* Returns the modification time of `path`, or UNKNOWN. */
int64_t get_mtime(const char *path);
struct stat;
/* Returns the modification time in `status`, clamped to the range of a timestamp. */
int64_t stat_get_mtime(const struct stat *status);
/* Whether both paths exist and are one file. */
bool is_same_file(const char *a, const char *b);
/* Whether `path` is lexically below `directory`. */
bool is_path_below(const char *path, const char *directory);
/* Returns `hash` combined with the inode, mode, size and mtime of `path`, or with its absence. */
uint64_t hash_file_status(uint64_t hash, const char *path);
uint64_t hash_file_status_at(uint64_t hash, int directory_fd, const char *path);

#endif
