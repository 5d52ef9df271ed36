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

/** `NAME=value` for a harmless variable, and otherwise only the name. */
export function showVariable(name: string, value = ''): string {
  return isHarmless(name) ? `${name}=${value}` : name;
}

/** What a record stores for a variable. Paths and credentials differ between hosts and jobs, so they get only "set". */
export function storeValue(name: string, value: string): StoredValue {
  if (isHarmless(name)) return value;
  return { digest: CREDENTIAL.test(name) || isAbsolute(value) ? 'set' : digestSecret(`${name}=${value}`) };
}

/**
 * Hosts must compute the same digest independently, so the salt cannot be secret. scrypt makes each guess slow, and
 * keeping only 24 bits makes a brute-force search of a larger space find many false matches.
 */
export const digestSecret = memoize((text: string) =>
  scryptSync(text, 'rocm-ctest', 3, { cost: 4096 }).toString('hex'),
);
