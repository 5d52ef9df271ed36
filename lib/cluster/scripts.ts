// The two batch scripts of a submission, and their arguments for sbatch.
import { join } from 'node:path';
import { limits } from '../base/limits.js';
import { type RunSettings, settingsToWords } from '../model/settings.js';
import { flagWords, shellCommand } from '../text/shell.js';
import { type Submission, SubmissionFolder, type SubmittedVariables } from './submission.js';

/** What is to be queued. */
export interface JobRequest {
  folder: SubmissionFolder;
  total: number;
  /** The shards to run, when not all. */
  only?: readonly number[];
  /** The most tasks to run at a time. */
  throttle?: number;
  /** The command that starts rocm-ctest on a node. */
  launcher: readonly string[];
  settings: RunSettings;
  logging?: Submission['logging'];
  variables?: SubmittedVariables;
  sbatchFlags: readonly string[];
}

interface Script {
  path: string;
  text: string;
  /** Defaults for sbatch. The user's flags come later, and so override them. */
  flags: string[];
}

/**
 * Only the task can know its limit, which may come from a flag, the partition or a QOS. Slurm's own warning,
 * --signal, may come a minute early, and so would end a short job at its start.
 * The margin for the reports is a tenth of the time left, from 20 s to 2 min.
 */
const FIND_DEADLINE = `# Stop before Slurm's time limit, while there is time to write the reports.
if [[ $SLURM_JOB_END_TIME ]]; then
  left=$((SLURM_JOB_END_TIME - $(date +%s)))
else
  left=$(squeue --noheader --all --format=%L --jobs="$SLURM_ARRAY_JOB_ID"_"$SLURM_ARRAY_TASK_ID")
  if [[ $left =~ ^(([0-9]+)-)?(([0-9]+):)?([0-9]+):([0-9]+)$ ]]; then
    part=("\${BASH_REMATCH[@]}")
    left=$((((10#0\${part[2]} * 24 + 10#0\${part[4]}) * 60 + 10#\${part[5]}) * 60 + 10#\${part[6]}))
  fi
fi
if [[ $left =~ ^[0-9]+$ ]] && ((left > 0)); then
  margin=$((left / 10 < 20 ? 20 : left / 10 > 120 ? 120 : left / 10))
  left=$((left > 2 * margin ? left - margin : (left + 1) / 2))
  ((left < \${deadline:-${limits.durationSeconds}})) && deadline=$left
elif [[ $left != UNLIMITED ]]; then
  echo 'rocm-ctest: warning: cannot tell the time limit of this task, so Slurm may cut it short' >&2
fi`;

export function requestedShards({ only, total }: JobRequest): readonly number[] {
  return only ?? Array.from({ length: total }, (_, position) => position + 1);
}

export function taskScript(request: JobRequest): Script {
  const { folder, total, only, throttle, launcher, logging, variables = {} } = request;
  // The script passes --deadline itself: the user's, or Slurm's time limit less a margin if that is sooner.
  const { deadlineSeconds, ...settings } = request.settings;
  const runWords = [
    ...settingsToWords(settings),
    ...flagWords('--log-format', logging?.format),
    ...flagWords('--log-level', logging?.level),
  ];
  const task = '"$SLURM_ARRAY_TASK_ID"';
  const log = logRedirection(folder, SubmissionFolder.logName('%a'), SubmissionFolder.logName(task));
  const indexes = only?.join(',') ?? `1-${total}`;
  return {
    path: join(folder.slurm, 'task.sh'),
    flags: [`--array=${indexes}${throttle ? `%${throttle}` : ''}`, '--job-name=rocm-ctest', ...log.flags],
    text: render([
      `# One shard of ${total}: the task's id is its number.`,
      ...log.lines,
      ...Object.entries(variables).map(([name, value]) =>
        value === null ? `unset ${name}` : `export ${name}=${shellCommand([value])}`,
      ),
      `deadline=${deadlineSeconds === undefined ? '' : Math.ceil(deadlineSeconds)}`,
      FIND_DEADLINE,
      '# Without exec, a cancelled task would leave its tests running.',
      `exec ${shellCommand([...launcher, 'run', ...runWords])} \\`,
      `  --shard ${task}/${total} --output-dir ${shellCommand([folder.shards])}/${task} \\`,
      '  ${deadline:+--deadline "$deadline"}',
    ]),
  };
}

export function mergeScript({ folder, launcher, settings }: JobRequest): Script {
  const { timingsFile, strict, allowSkipped } = settings;
  const mergeWords = settingsToWords({ timingsFile, strict, allowSkipped });
  const log = logRedirection(folder, 'merge.log', 'merge.log');
  const merge = [...launcher, 'merge', folder.shards, '--output-dir', folder.path, ...mergeWords];
  return {
    path: join(folder.slurm, 'merge.sh'),
    flags: ['--job-name=rocm-ctest-merge', ...log.flags],
    text: render([
      '# One verdict on all shards, however they ended.',
      ...log.lines,
      `exec ${shellCommand(merge)}`,
    ]),
  };
}

export function sbatchArguments({ path, flags }: Script, extraFlags: readonly string[]): string[] {
  return ['--parsable', ...flags, ...extraFlags, path];
}

/** Slurm expands no `%` in a log path that has a backslash, so for such a path the script redirects its own output. */
function logRedirection(
  { slurm }: SubmissionFolder,
  pattern: string,
  shellName: string,
): { flags: string[]; lines: string[] } {
  return slurm.includes('\\')
    ? { flags: ['--output=/dev/null'], lines: [`exec >> ${shellCommand([slurm])}/${shellName} 2>&1`] }
    : { flags: [`--output=${slurm.replaceAll('%', '%%')}/${pattern}`, '--open-mode=append'], lines: [] };
}

function render(lines: readonly string[]): string {
  return `#!/bin/bash\n${lines.join('\n')}\n`;
}
