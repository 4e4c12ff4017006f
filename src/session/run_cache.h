/* Per-run data in the catalogue, for code that visits every run of an archive. A lookup returns only what was
 * stored for the run's current files, rules and causes. For one thread at a time. */
#ifndef SESSION_RUN_CACHE_H
#define SESSION_RUN_CACHE_H

#include "io/directory_listing.h"
#include "session/session.h"
#include "store/catalogue.h"

/* Enough runs to amortize the threads and the transaction of one lookup. */
enum { RUN_CACHE_BATCH_SIZE = 256 };

typedef struct RunCache RunCache;

/* Returns the catalogue's key: a hash of every option that affects a finding. */
uint64_t run_cache_hash_options(const SessionOptions *options);
/* Returns the change hash of the run at `path`: of its files and its stored memory snapshots. Thread-safe. */
uint64_t run_cache_hash_run(const char *path);
/* The same, from the results of listing_open. */
uint64_t run_cache_hash_listing(const DirectoryListing *listing, int fd);

RunCache *run_cache_open(const SessionOptions *options, BlobKind kind);
/* Writes the stored blobs. Accepts NULL. */
void run_cache_close(RunCache *cache);

/* Adds the run at the absolute `path` to the next lookup. A `change_hash` of 0 is computed there, in
 * parallel. */
void run_cache_add(RunCache *cache, const char *path, uint64_t change_hash);
/* Returns one blob for each added run, valid until the next run_cache_add. `data` is empty on a miss. */
CatalogueBlob *run_cache_lookup(RunCache *cache);
/* Saves `blob`, which is from the last lookup and whose `data` the caller has replaced. */
void run_cache_store(RunCache *cache, const CatalogueBlob *blob);

#endif
