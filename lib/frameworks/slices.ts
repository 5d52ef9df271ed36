/** What tells a program its slice, for messages about one that ignores it. */
export const SLICE_VARIABLE = 'GTEST_SHARD_INDEX';
