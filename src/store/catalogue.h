/* A cache of the metadata and findings of finished runs, so that listing an archive opens no index. Processes
 * share it; on any error, runs are read again. Not thread-safe. */
#ifndef STORE_CATALOGUE_H
#define STORE_CATALOGUE_H

#include "diagnose/run_summary.h"

typedef struct Catalogue Catalogue;

typedef struct {
    RunSummary *summary;
    uint64_t change_hash; /* run_cache_hash_run from before the run was read */
} CatalogueItem;
typedef VEC(CatalogueItem) CatalogueItems;

typedef enum {
    BLOB_BASELINE, /* see diff/baseline_metadata.h */
    BLOB_TABLES,   /* see archive/summary_tables.h */
    BLOB_KIND_COUNT
} BlobKind;

typedef struct {
    BlobKind kind;
    char *path;
    uint64_t change_hash; /* as in CatalogueItem */
    Buf data;
} CatalogueBlob;
typedef VEC(CatalogueBlob) CatalogueBlobs;

/* `settings` is a hash of everything that affects a finding, besides the run and the executable. Never fails.
 */
Catalogue *catalogue_open(uint64_t settings);
void catalogue_close(Catalogue *catalogue);

/* Appends the intact items at or below the absolute path `root`. */
void catalogue_read(Catalogue *catalogue, const char *root, CatalogueItems *items);
/* Fills `data` of each blob for which an intact row has the same kind, path and change hash. */
void catalogue_read_blobs(Catalogue *catalogue, CatalogueBlobs *blobs);
/* These are atomic, and return whether they succeeded. */
bool catalogue_write(Catalogue *catalogue, const CatalogueItems *items);
bool catalogue_write_blobs(Catalogue *catalogue, const CatalogueBlobs *blobs);
bool catalogue_remove(Catalogue *catalogue, const Strings *paths);

void catalogue_items_free(CatalogueItems *items);
void catalogue_blobs_free(CatalogueBlobs *blobs);

#endif
