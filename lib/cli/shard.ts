// Reads which shard is meant, from the flags or else from the variables.
import { UsageError } from '../base/errors.js';
import { type Environment, type Sourced, readVariable } from '../base/inputs.js';
import { limits } from '../base/limits.js';
import type { Shard } from '../model/tests.js';
import { detectShard } from './autoShard.js';
import { parseWhole } from './flags.js';
import type { Invocation } from './invocation.js';

export function readShard({ flags, env }: Invocation): Shard {
  const flag = flags.text('shard')?.trim();
  const shards = flags.sourced('shards');
  if (flag === undefined)
    return combine(readVariable(env, 'SHARD_INDEX'), shards ?? readVariable(env, 'TOTAL_SHARDS'));
  return parseShard(flag, shards, env);
}

/** Parses the value of `--shard`. Its total must agree with `shards`, if that is given. */
export function parseShard(flag: string, shards: Sourced<string> | undefined, env: Environment): Shard {
  if (flag.toLowerCase() === 'auto') return detectShard(env, shards && parseTotal(shards));

  const [, index, total] = /^(\d+)(?:\/(\d+))?$/.exec(flag) ?? [];
  if (index === undefined) throw new UsageError(`--shard: expected K/N such as 2/4, or auto, got "${flag}"`);
  const source = `--shard ${flag}`;
  const shard = combine({ value: index, source }, total === undefined ? shards : { value: total, source });
  if (shards && parseTotal(shards) !== shard.total)
    throw new UsageError(`${source} and --shards ${shards.value} disagree`);
  return shard;
}

/** For commands that need no index. */
export function readShardCount(invocation: Invocation): number {
  const total = invocation.flags.sourced('shards') ?? readVariable(invocation.env, 'TOTAL_SHARDS');
  return total && invocation.flags.text('shard') === undefined
    ? parseTotal(total)
    : readShard(invocation).total;
}

function combine(index: Sourced<string> | undefined, total: Sourced<string> | undefined): Shard {
  if (!total) {
    if (!index) return { index: 1, total: 1 };
    throw new UsageError(
      `${index.source} has no total. Write --shard K/N, or set both SHARD_INDEX and TOTAL_SHARDS.`,
    );
  }
  const count = parseTotal(total);
  // Defaulting to shard 1 would run only some of the tests, and pass.
  if (!index && count > 1) {
    throw new UsageError(
      `${total.source} is ${count}, but which shard is this? Pass --shard K/${count}, or set SHARD_INDEX.`,
    );
  }
  const position = index ? parseWhole(index, 0) : 1;
  if (position < 1 || position > count) {
    throw new UsageError(
      `${index?.source ?? ''}: there is no shard ${position} of ${count}; shards count from 1 to ${count}`,
    );
  }
  return { index: position, total: count };
}

function parseTotal(total: Sourced<string>): number {
  return parseWhole({ ...total, source: `${total.source} (the number of shards)` }, 1, limits.shards);
}
