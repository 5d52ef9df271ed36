const MiB = 1024 * 1024;

/** Sizes beyond which input is refused. docs/reference/limits.md states them. */
export const limits = {
  shards: 10_000,
  retries: 100,
  repeats: 1_000_000,
  parallel: 1024,
  /** The largest seed or case position that a test program can parse. */
  int32: 2 ** 31 - 1,
  /** Node's timers overflow after 24 days. */
  durationSeconds: 20 * 24 * 3600,
  profileBytes: 1 * MiB,
  ignoreListBytes: 16 * MiB,
  timingsBytes: 64 * MiB,
  listingBytes: 256 * MiB,
  recordLineBytes: 16 * MiB,
} as const;
