/* The sizes at which the host changes path: blocks, windows, spools and batches. None of them can change a result.
 * Those of the kernels are in kernels/tuning.h. Each has a second, small value for the build that the tests run random
 * jobs on, so that those jobs fall on both sides of it. Sizes are bytes unless said otherwise. */
#ifndef SR_BASE_TUNING_H
#define SR_BASE_TUNING_H

#ifdef SR_SMALL_BLOCKS
#define SR_TUNED(real, small) (small)
#else
#define SR_TUNED(real, small) (real)
#endif

/* Reading. */
enum {
    SR_READ_PIECE = SR_TUNED(1 << 20, 1000),         /* of a file, for one thread */
    SR_PIPE_BYTES = SR_TUNED(1 << 20, 4096),         /* asked of the system */
    SR_SKIP_PIECE = SR_TUNED(64 << 10, 100),         /* the first step of peeking and skipping */
    SR_SPOOL_BUFFER = SR_TUNED(256 << 10, 1000),     /* past which a spool becomes a file */
    SR_SPOOL_HEAP = SR_TUNED(16 << 20, 8192),        /* of all finished spools that stay in memory */
    SR_TINY_SPOOL = SR_TUNED(4096, 64),              /* always stays there: a process has only some 65,000 maps */
    SR_SPOOL_EVICTION = SR_TUNED(1 << 20, 64 << 10), /* whole pages */
    SR_LEAST_PREFETCH = SR_TUNED(64 << 10, 512),     /* for a buffer of a decoder that works ahead */
    SR_MOST_PREFETCH = SR_TUNED(16 << 20, 4096),
    SR_DECODER_BYTES_A_THREAD = SR_TUNED(16 << 20, 16 << 10), /* for a buffer of any other decoder */
    SR_COPY_PIECE = SR_TUNED(512 << 10, 1000),                /* of a memcpy, for one thread */
    SR_GATHER_PIECE = SR_TUNED(1 << 16, 100),                 /* strided elements, for one thread */
    SR_GATHER_WINDOW = SR_TUNED(4 << 20, 2000),               /* bytes that they are gathered from at once */
    SR_QUANT_PIECE = SR_TUNED(1 << 15, 512),                  /* elements of whole blocks that one thread expands */
    SR_QUANT_WINDOW = SR_TUNED(4 << 20, 1000),                /* bytes of such blocks that are read at once */
    SR_PICK_WINDOW = SR_TUNED(1 << 20, 200),       /* of an array that a slice is picked from as it goes by */
    SR_TUPLE_ROWS = SR_TUNED(1 << 17, 80),         /* of several keys, that are combined at once */
    SR_TUPLE_PIECE = SR_TUNED(1 << 12, 20),        /* for one thread; it divides that */
    SR_LABEL_PIECE = SR_TUNED(4096, 7),            /* text keys that a condition tests at once */
    SR_COMPARE_PIECE = SR_TUNED(128 << 10, 104),   /* of each side of a diff, for one thread */
    SR_COMPARED_TEXTS = SR_TUNED(1 << 20, 1000),   /* that diff keeps in memory; the others go to a spool */
    SR_COMPARE_BLOCK = SR_TUNED(4096, 7),          /* texts or times that diff reads at once */
    SR_TEXT_DECODE_BYTES = SR_TUNED(64 << 10, 50), /* of text that is converted at once */
    SR_TEXT_PIECE = SR_TUNED(256 << 10, 300),      /* of text, for one thread */
    SR_MOST_EVICTING_COLUMNS = SR_TUNED(16, 2), /* in a wider table, mapping the chunks again costs more than parsing */
    SR_MOST_WAITING_ROWS_BYTES =
        SR_TUNED(64 << 20, 40 << 10),              /* of a streamed table, for a column that is read behind another */
    SR_MOST_CACHED_STRINGS = SR_TUNED(8192, 10),   /* past which look-ups of text keys are prefetched */
    SR_SPARSE_STRIDE = SR_TUNED(512, 40),          /* for each element, past which a map beats windows */
    SR_SPARSE_GAP = SR_TUNED(64 << 10, 300),       /* between two, likewise */
    SR_PIPE_HEAD = SR_TUNED(1 << 20, 20000),       /* that a pipe keeps, so that its decoder can start again */
    SR_LEAST_SHARED_SORT = SR_TUNED(1 << 14, 100), /* keys whose buckets are worth all threads */
    SR_DIRECT_KEYS = SR_TUNED(1 << 22, 30),        /* keys below it are looked up by their value, with no hash */
    SR_KEY_PIECE = SR_TUNED(1 << 15, 50),          /* keys that one thread looks up */
};

/* Decompressing. */
enum {
    SR_DECODE_PEEK = SR_TUNED(16 << 10, 128),   /* the first budget, when only a header is wanted */
    SR_DECODE_FIRST = SR_TUNED(8 << 20, 4096),  /* and when the data is */
    SR_DECODE_BATCH = SR_TUNED(1 << 20, 1000),  /* of output, for each thread */
    SR_DECODE_STEP = SR_TUNED(256 << 10, 100),  /* of input, for the stepwise decoder */
    SR_MOST_DECODED_PIECES = SR_TUNED(4096, 5), /* of a batch */
    SR_CRC_PIECE = SR_TUNED(512 << 10, 300),    /* for one thread */
};

/* Inflating on the CPU. */
enum {
    SR_INFLATE_STEP = SR_TUNED(256 << 10, 700),  /* of output, for the thread that reads */
    SR_INFLATE_PIECE = SR_TUNED(256 << 10, 500), /* of output that one thread resolves and checks */
    SR_SPLIT_AFTER = SR_TUNED(256 << 10, 100),   /* of output, which shows the ratio */
    SR_SPLIT_LATE = SR_TUNED(8 << 20, 2000),     /* the same for a header, or while other inputs are decoded too */
    SR_LEAST_SHARE = SR_TUNED(8 << 10, 40),      /* of input, for one thread */
    SR_MOST_SHARE = SR_TUNED(512 << 10, 400),
    SR_SHARE_OVERLAP = SR_TUNED(384 << 10, 1000),  /* for its last block; libdeflate's reach 300,000 bytes */
    SR_LEAST_SHARE_ROOM = SR_TUNED(2 << 20, 2048), /* for its output */
    SR_MOST_SHARE_ROOM = SR_TUNED(8 << 20, 256 << 10),
    SR_MOST_UNSPLIT = SR_TUNED(128 << 20, 2000), /* of input that is not searched, after searches in vain */
};

/* Decoding on a GPU. */
enum {
    SR_LEAST_OFFLOADED = SR_TUNED(1 << 20, 200),       /* compressed bytes that are worth a device's buffers */
    SR_LEAST_UNPACKED = SR_TUNED(8 << 20, 100),        /* bytes of a chunked or quantized array, likewise */
    SR_LEAST_DECODE_BLOCK = SR_TUNED(2 << 20, 16),     /* of memory: small ones are alike, and so can be used again */
    SR_DEVICE_WINDOW = SR_TUNED(48 << 20, 1000),       /* of chunks, once they are decoded */
    SR_MOST_STAGED = SR_TUNED(192 << 20, 30000),       /* a window whose chunks hold more is left to the host */
    SR_LEAST_STAGED_CHUNK = SR_TUNED(4096, 16),        /* and so is one of smaller chunks */
    SR_DEVICE_QUANT_WINDOW = SR_TUNED(16 << 20, 1000), /* bytes of quantized blocks */
    SR_RELAYED_BYTES = SR_TUNED(16 << 20, 400),    /* of a part that the host decodes, among those that a device does */
    SR_FIRST_WINDOW = SR_TUNED(4 << 20, 3000),     /* of a pipe */
    SR_MOST_WINDOW = SR_TUNED(64 << 20, 16 << 10), /* about one block of zlib's for each warp that a large card holds */
    SR_MOST_SPAN = SR_TUNED(2 << 20, 4 << 10),     /* of input; one warp is no faster than zlib */
    SR_LEAST_WRITTEN = SR_TUNED(32 << 10, 100),    /* of a span's output, for each warp that shares it */
    SR_UPLOAD_PIECE = SR_TUNED(32 << 20, 1000),
    SR_SEARCH_STRIDE = SR_TUNED(12 << 10, 256),     /* one start is sought in each; under zlib's blocks */
    SR_BYTES_A_MARK = SR_TUNED(2 << 10, 256),       /* members that are smaller on average are left to zlib */
    SR_MOST_INFLATED = SR_TUNED(512 << 20, 300000), /* of one launch */
    SR_ZLIB_STRETCH = SR_TUNED(256 << 10, 300)      /* the least input that zlib takes, and its output at a time */
};

/* Order statistics. */
enum {
    SR_SMALL_CELL = SR_TUNED(1 << 17, 300),      /* elements up to which one thread or warp selects in a cell */
    SR_BATCH_A_THREAD = SR_TUNED(2 << 20, 3000), /* bytes of such cells */
    SR_MAPPED_SCAN = SR_TUNED(128 << 20, 5000),  /* bytes of a launch on the CPU, if they are read in place */
    SR_COPIED_SCAN = SR_TUNED(16 << 20, 3000),
    SR_PICK_PIECE = SR_TUNED(1 << 15, 70),       /* elements that a thread gathers or selects in at a time */
    SR_LEAST_PASS_SHARE = SR_TUNED(1 << 16, 50), /* elements that are worth a thread in a pass */
    SR_HOST_DIGIT = SR_TUNED(16, 5),             /* bits: the counters that are in use stay in a core's cache */
    SR_HOST_SLOTS = SR_TUNED(1 << 19, 256),      /* counters of a pass, for each thread */
    SR_DIRECT_SLOTS = SR_TUNED(1 << 20, 200),    /* values in a range that are counted without hashing */
    SR_HASH_PIECE = SR_TUNED(1 << 18, 90),       /* elements that the host hashes between two looks at its memory */
    SR_DEVICE_HASH_PIECE = SR_TUNED(1 << 24, 900),
    SR_LEAST_GUIDED = SR_TUNED(1 << 21, 100), /* floats of a share that are worth a table of bins by top bits */
    SR_RESULT_PIECE = SR_TUNED(1 << 16, 7)    /* cells of a block that is written */
};

/* Chunked arrays. */
enum {
    SR_FLAT_CHUNK = SR_TUNED(256 << 10, 100),     /* into which an array that lies in one piece is cut */
    SR_LEAST_WINDOW = SR_TUNED(4 << 20, 500),     /* of decoded elements, unless the selection has fewer */
    SR_WINDOWS_BYTES = SR_TUNED(192 << 20, 4000), /* of all windows, unless the chunks are large */
    SR_MANY_OPEN_CELLS =
        SR_TUNED(1 << 17, 40),                 /* from which on chunks are reduced tile by tile, if that leaves fewer */
    SR_CONVERT_PIECE = SR_TUNED(1 << 16, 70),  /* elements that one thread unpacks */
    SR_VERIFIED_SHARDS = SR_TUNED(1 << 14, 2), /* of a Zarr array, whose indexes are remembered to be sound */
};

/* Batches. A launch on a GPU ends with some 15 microseconds of merging, so it should read for several times that. On
 * the CPU, a chunk that is copied should stay in cache, while a mapped one need only keep the threads busy. */
enum {
    SR_GPU_CHUNK = SR_TUNED(256 << 20, 32 << 10),
    SR_COPIED_CHUNK = SR_TUNED(8 << 20, 8 << 10),
    SR_LONE_COPIED_CHUNK = SR_TUNED(1 << 20, 4 << 10), /* one thread has only its own cache, and none to wake */
    SR_MAPPED_CHUNK_A_THREAD = SR_TUNED(16 << 20, 16 << 10),
    SR_MOST_SHORT_LAUNCH = SR_TUNED(512 << 20, 64 << 10), /* mapped bytes that go at once, to close short cells */
    SR_LEAST_MAPPED = SR_TUNED(4 << 20, 8 << 10),   /* below this, reading beats mapping and waiting for the batch */
    SR_MOST_ENTRIES = SR_TUNED(8192, 3),            /* tasks of a batch; each holds over 1 KiB on the host */
    SR_SHARED_ARENA = SR_TUNED(48 << 20, 16 << 10), /* what small arrays may fill together, if the chunk allows */
    SR_LEAST_SPILLS = SR_TUNED(16, 1),              /* superaccumulators of a first try */
    SR_EXPECTED_GROUPS = SR_TUNED(4096, 3),         /* before any key has been read */
    SR_DEEPEST_LAUNCH = SR_TUNED(1 << 26, 20000),   /* elements that a launch of groups takes for its cells' sake */
    SR_OFFSETS_A_READ = SR_TUNED(8192, 7),
    SR_BARE_KEYS = SR_TUNED(1024, 7), /* read at once, where streaks have no cells */
};

/* Backends. Pinning costs about 0.4 ms a MiB, so a stage is only as large as the input makes worthwhile. */
enum {
    SR_LEAST_STAGE = SR_TUNED(1 << 20, 1024),
    SR_MOST_STAGE = SR_TUNED(32 << 20, 8192),
    SR_MANY_BINNED_GROUPS = SR_TUNED(1 << 18, 150), /* past it, a GPU's bins pay only with many rows a key */
    SR_LEAST_REARRANGED = SR_TUNED(1 << 12, 100),   /* elements that are worth a copy on a GPU */
    SR_LONG_STRETCH = SR_TUNED(1 << 15, 200),       /* and those of a stretch from which none is needed */
    SR_RUNS_A_THREAD = SR_TUNED(4, 3),
    SR_CPU_RUN_BYTES = SR_TUNED(256 << 10, 512),   /* the least input that is worth a run */
    SR_CPU_STREAK_ROWS = SR_TUNED(1 << 16, 50),    /* that one thread searches */
    SR_SCATTER_ROWS = SR_TUNED(256, 40),           /* of groups, that a thread lists and then adds */
    SR_SCATTER_CELLS = SR_TUNED(8192, 5),          /* that it starts or merges */
    SR_SHORT_CELL = SR_TUNED(256, 70),             /* elements up to which a cell is reduced down one lane */
    SR_SHORT_STRETCH = SR_TUNED(512, 40),          /* elements up to which the CPU takes a stretch as one row */
    SR_BAND_BYTES = SR_TUNED(256 << 10, 16 << 10), /* a band of tiles, and the next, should fit the L2 cache */
};

/* Output. */
enum {
    SR_TRANSPOSE_CELLS = SR_TUNED(1 << 16, 50), /* of a block that a sink is given */
    SR_SORTED_CELLS = SR_TUNED(1 << 14, 20),
    SR_MERGED_CELLS = SR_TUNED(4096, 20),
    SR_PRINT_PIECE = SR_TUNED(4096, 30), /* values that one thread prints */
    SR_MOST_PRINT_PIECES = SR_TUNED(64, 3),
    SR_PACK_PIECE = SR_TUNED(8192, 30), /* values that are converted at once */
    SR_OUTPUT_BUFFER = SR_TUNED(64 << 10, 200),
    SR_STATE_BUFFER = SR_TUNED(1 << 16, 200),
};

#endif
