#include "run/scan.h"

#include "base/hash.h"
#include "base/path.h"
#include "run/layout.h"
#include "run/layout_ops.h"
#include "run/manifest.h"

#include <unistd.h>

#define MAX_HASH_DEPTH 6

static bool has_evidence(const char *directory_name, bool all)
{
    return str_equals(directory_name, "patch") ||
           (all ? !layout_is_private_directory(directory_name) && !str_equals(directory_name, "share")
                : layout_is_log_directory(directory_name));
}

/* `fd` is the listed directory. With `all`, hashes every subdirectory; otherwise only the known log and patch
 * directories. */
static uint64_t hash_listing(uint64_t hash, const DirectoryListing *listing, int fd, bool all, int depth)
{
    VEC_EACH (entry, listing->entries) {
        hash = hash_text(hash, entry->name);
        if (!entry->is_directory) {
            hash = hash_file_status_at(hash, fd, entry->name);
        } else if (depth < MAX_HASH_DEPTH && has_evidence(entry->name, all)) {
            DirectoryListing child;
            int child_fd = listing_open_child(&child, listing, fd, entry->name);
            if (child_fd >= 0 && child.inode != listing->inode)
                hash = hash_listing(hash, &child, child_fd, true, depth + 1);
            if (child_fd >= 0)
                close(child_fd);
            listing_free(&child);
        }
    }
    return hash;
}

uint64_t scan_hash_path(uint64_t hash, char *path)
{
    if (!path)
        return hash;
    DirectoryListing listing;
    int fd = listing_open(&listing, path);
    hash = fd >= 0 ? hash_listing(hash, &listing, fd, true, 1) : hash_file_status(hash, path);
    if (fd >= 0)
        close(fd);
    listing_free(&listing);
    free(path);
    return hash;
}

uint64_t scan_compute_change_hash(const DirectoryListing *listing, int fd)
{
    if (fd < 0)
        return manifest_hash_entry(hash_file_status(HASH_SEED, listing->path), listing->path);
    const LayoutOps *ops = layout_get_ops(detect_layout(listing));
    /* The start time of a run that recorded none depends on the directory's mtime. */
    uint64_t hash = hash_number(HASH_SEED, listing->mtime);
    hash = hash_listing(hash, listing, fd, ops->hashes_all_subdirectories, 0);
    return ops->hash_external_files ? ops->hash_external_files(hash, listing) : hash;
}
