/** The variable that gives a program its slice. Messages about a program that ignores its slice name it. */
export const SLICE_VARIABLE = 'GTEST_SHARD_INDEX';
