// `--shard auto`: reads the shard from the variables of the CI system or scheduler.
import { UsageError } from '../base/errors.js';
import { type Environment, readVariable } from '../base/inputs.js';
import { limits } from '../base/limits.js';
import { CI_SYSTEMS, type CiSystem } from '../cluster/ciSystems.js';
import type { Shard } from '../model/tests.js';
import { parseWhole } from './flags.js';

interface DetectedShard {
  shard: Shard;
  /** The CI system and its variable, for messages. */
  source: string;
}

/** `shards` is the value of `--shards`. */
export function detectShard(env: Environment, shards: number | undefined): Shard {
  const detected = CI_SYSTEMS.flatMap((system) => readSystemShard(system, env, shards) ?? []);
  const first = detected[0] ?? loneGitLabJob(env);
  if (!first) {
    throw new UsageError(
      `--shard auto: none of ${CI_SYSTEMS.map(({ index }) => index).join(', ')} is set. ` +
        'Start it in a parallel job or a job array, or pass --shard K/N.',
    );
  }
  const { index, total } = first.shard;
  const says = ({ source, shard }: DetectedShard): string => `${source} says ${shard.index}/${shard.total}`;
  const conflicting = detected.find(({ shard }) => shard.index !== index || shard.total !== total);
  if (conflicting)
    throw new UsageError(`--shard auto: ${says(first)}, but ${says(conflicting)}. Pass --shard K/N.`);
  if (shards !== undefined && shards !== total)
    throw new UsageError(`--shard auto: ${says(first)}, but --shards is ${shards}. Leave out --shards.`);
  return first.shard;
}

function readSystemShard(
  system: CiSystem,
  env: Environment,
  shards: number | undefined,
): DetectedShard | undefined {
  const variable = readVariable(env, system.index);
  if (!variable) return undefined;
  const position = parseWhole({ ...variable, source: `--shard auto: ${system.index}` }, 0);
  const source = `${system.name} (${system.index}=${position})`;
  const given = system.total === undefined ? undefined : readVariable(env, system.total);
  const total = given
    ? parseWhole({ ...given, source: `--shard auto: ${given.source}` }, 1, limits.shards)
    : shards;
  if (total === undefined) {
    const lack = system.total === undefined ? 'does not tell the number of shards' : `lacks ${system.total}`;
    throw new UsageError(`--shard auto: ${source} ${lack}. Add --shards N.`);
  }
  const index = position - system.first + 1;
  if (index < 1 || index > total) {
    throw new UsageError(
      `--shard auto: ${source} is outside of ${total} shards (${given?.source ?? '--shards'}). ` +
        `Number the jobs from ${system.first} to ${total + system.first - 1}.`,
    );
  }
  return { shard: { index, total }, source };
}

/** A GitLab job without `parallel` has a total of 1 and no index. */
function loneGitLabJob(env: Environment): DetectedShard | undefined {
  return env.CI_NODE_TOTAL?.trim() === '1'
    ? { shard: { index: 1, total: 1 }, source: 'GitLab (CI_NODE_TOTAL=1)' }
    : undefined;
}
