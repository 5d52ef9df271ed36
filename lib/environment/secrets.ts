// Records and logs are published, so they hold an inherited value only if it is known to be harmless.
import { scryptSync } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { memoize } from '../base/collections.js';

const HARMLESS = [
  /^(BUILD_VARIANT|HSA_(XNACK|OVERRIDE_GFX_VERSION|ENABLE_SDMA)|HIP_LAUNCH_BLOCKING|NCCL_DEBUG)$/,
  /^(AMD_(SERIALIZE_(KERNEL|COPY)|LOG_LEVEL)|(ROCR|HIP|CUDA)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL)$/,
  /^GTEST_(FILTER|ALSO_RUN_DISABLED_TESTS|REPEAT|SHUFFLE|RANDOM_SEED|FAIL_FAST|SHARD_INDEX|TOTAL_SHARDS)$/,
  /^(GTEST_((BREAK|THROW)_ON_FAILURE|CATCH_EXCEPTIONS)|TESTBRIDGE_TEST_(ONLY|RUNNER_FAIL_FAST))$/,
  /^(PYTEST_DISABLE_PLUGIN_AUTOLOAD|PYTHONOPTIMIZE|PYTHONHASHSEED)$/,
];
const CREDENTIAL = /TOKEN|SECRET|PASSW|CREDENTIAL|KEY/i;

export type StoredValue = string | { digest: string };

export function isHarmless(name: string): boolean {
  return HARMLESS.some((pattern) => pattern.test(name));
}

/** `NAME=value`, or only the name. */
export function showVariable(name: string, value = ''): string {
  return isHarmless(name) ? `${name}=${value}` : name;
}

/** Paths and credentials differ from one host or job to the next, so all that counts is that they are set. */
export function storeValue(name: string, value: string): StoredValue {
  if (isHarmless(name)) return value;
  return { digest: CREDENTIAL.test(name) || isAbsolute(value) ? 'set' : digestSecret(`${name}=${value}`) };
}

/**
 * Hosts must agree on it without talking, so no salt can be secret. scrypt makes each guess slow, and with only
 * 24 bits kept, a search of a larger space finds many wrong values beside the right one.
 */
export const digestSecret = memoize((text: string) =>
  scryptSync(text, 'rocm-ctest', 3, { cost: 4096 }).toString('hex'),
);
