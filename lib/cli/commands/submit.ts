import { resolve } from 'node:path';
import { UsageError } from '../../base/errors.js';
import { readVariable } from '../../base/inputs.js';
import { limits } from '../../base/limits.js';
import { submit } from '../../cluster/submit.js';
import {
  type SubmitTarget,
  type SubmitRequest,
  newTarget,
  openSubmission,
  resubmissionTarget,
} from '../../cluster/target.js';
import { FLAG_OF, type RunSettings, onlyGiven } from '../../model/settings.js';
import type { Invocation } from '../invocation.js';
import { readSettings } from '../settings.js';
import { parseShard, readShardCount } from '../shard.js';
import { LOG_FORMATS, LOG_LEVELS } from '../specs/shared.js';

export function execute(invocation: Invocation): Promise<number> {
  const { flags } = invocation;
  if (flags.texts('rerun').length > 0) {
    throw new UsageError(
      '--rerun: submit runs whole shards. Resubmit one with --shard K, or start "rocm-ctest --rerun" with srun.',
    );
  }
  const request: SubmitRequest = {
    settings: readSettingsForNodes(invocation),
    logging: {
      format: flags.choice('log-format', LOG_FORMATS),
      level: flags.choice('log-level', LOG_LEVELS),
    },
    sbatchFlags: flags.texts('--'),
    outputDir: flags.text('output-dir'),
    check: flags.givenSwitch('check'),
  };
  const target = (flags.texts('shard').length > 0 ? readResubmission : readNew)(request, invocation);
  const options = {
    throttle: flags.whole('throttle', 1, limits.shards),
    dryRun: flags.switch('dry-run'),
    wait: flags.switch('wait'),
  };
  return submit(target, options, invocation);
}

/** Paths are absolute, since a shard may be resubmitted from another folder. A bare --python is left to the node. */
function readSettingsForNodes({ flags, env }: Invocation): RunSettings {
  const settings = readSettings(flags, env, flags.texts('component'));
  return onlyGiven({
    ...settings,
    prefix: settings.prefix && resolve(settings.prefix),
    ctestDir: settings.ctestDir && resolve(settings.ctestDir),
    pythons: flags.texts(FLAG_OF.pythons).map((given) => (given.includes('/') ? resolve(given) : given)),
  });
}

function readNew(request: SubmitRequest, invocation: Invocation): SubmitTarget {
  const { flags, env } = invocation;
  if (!flags.sourced('shards') && !readVariable(env, 'TOTAL_SHARDS'))
    throw new UsageError('submit needs --shards N, the number of tasks to divide the tests among');
  return newTarget(readShardCount(invocation), request, env);
}

function readResubmission(request: SubmitRequest, { flags, env, log }: Invocation): SubmitTarget {
  const earlier = openSubmission(request.outputDir);
  const { shards } = earlier.submission;
  const only = flags.texts('shard').map((text) => {
    const total = flags.text('shards') ?? /\/(\d+)\s*$/.exec(text)?.[1] ?? String(shards);
    const shard = parseShard(text.trim(), { value: total, source: '--shards' }, env);
    if (shard.total === shards) return shard.index;
    throw new UsageError(
      `--shard ${text}: the submission in ${earlier.folder.path} has ${shards} shards, not ${total}`,
    );
  });
  return resubmissionTarget(earlier, only, request, log);
}
