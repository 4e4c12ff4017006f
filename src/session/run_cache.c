#include "session/run_cache.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "diagnose/cause.h"
#include "memory/store.h"
#include "run/scan.h"

#include <time.h>
#include <unistd.h>

enum { MIN_RUNS_PER_THREAD = 16 };

struct RunCache {
    Catalogue *catalogue;
    BlobKind kind;
    int thread_count, unhashed_count;
    CatalogueBlobs batch, unsaved;
    bool is_looked_up; /* the next run_cache_add starts a new batch */
};

uint64_t run_cache_hash_options(const SessionOptions *options)
{
    SessionOptions resolved = session_resolve_options(options);
    uint64_t key = hash_number(hash_number(options->rules->digest, resolved.min_stall_time),
                               resolved.min_live_stall_time);
    key = hash_number(key, options->causes ? (int64_t)options->causes->digest : 0);
    key = hash_text(key, options->process);
    VEC_EACH (override, options->load_options.overrides)
        key = hash_text(hash_number(key, override->role), override->file);
    /* The time in a run id is local time. */
    tzset();
    return hash_number(hash_text(hash_text(key, tzname[0]), tzname[1]), timezone);
}

uint64_t run_cache_hash_listing(const DirectoryListing *listing, int fd)
{
    return snapshot_store_hash_state(scan_compute_change_hash(listing, fd), listing);
}

uint64_t run_cache_hash_run(const char *path)
{
    DirectoryListing listing;
    int fd = listing_open(&listing, path);
    uint64_t hash = run_cache_hash_listing(&listing, fd);
    if (fd >= 0)
        close(fd);
    listing_free(&listing);
    return hash;
}

RunCache *run_cache_open(const SessionOptions *options, BlobKind kind)
{
    RunCache *cache = xcalloc(1, sizeof *cache);
    cache->catalogue = catalogue_open(run_cache_hash_options(options));
    cache->kind = kind;
    cache->thread_count = session_resolve_options(options).threads;
    return cache;
}

static void end_batch(RunCache *cache)
{
    catalogue_write_blobs(cache->catalogue, &cache->unsaved);
    catalogue_blobs_free(&cache->unsaved);
    catalogue_blobs_free(&cache->batch);
    cache->unhashed_count = 0;
    cache->is_looked_up = false;
}

void run_cache_close(RunCache *cache)
{
    if (!cache)
        return;
    end_batch(cache);
    catalogue_close(cache->catalogue);
    free(cache);
}

void run_cache_add(RunCache *cache, const char *path, uint64_t change_hash)
{
    if (cache->is_looked_up)
        end_batch(cache);
    *VEC_PUSH(cache->batch) = (CatalogueBlob){cache->kind, xstrdup(path), change_hash, {0}};
    cache->unhashed_count += !change_hash;
}

static void compute_change_hash(void *context, size_t index)
{
    CatalogueBlob *blob = (CatalogueBlob *)context + index;
    if (!blob->change_hash)
        blob->change_hash = run_cache_hash_run(blob->path);
}

CatalogueBlob *run_cache_lookup(RunCache *cache)
{
    parallel_for_each(cache->batch.count,
                      MIN(cache->thread_count, cache->unhashed_count / MIN_RUNS_PER_THREAD),
                      compute_change_hash, cache->batch.items);
    catalogue_read_blobs(cache->catalogue, &cache->batch);
    cache->is_looked_up = true;
    return cache->batch.items;
}

void run_cache_store(RunCache *cache, const CatalogueBlob *blob)
{
    if (!blob->data.length)
        return;
    CatalogueBlob *copy = VEC_PUSH(cache->unsaved);
    *copy = (CatalogueBlob){blob->kind, xstrdup(blob->path), blob->change_hash, {0}};
    buf_add(&copy->data, blob->data.data, blob->data.length);
}
