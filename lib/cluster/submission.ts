// The folder of a submission, and the file in it that lets a shard be submitted again in the same way.
import { join } from 'node:path';
import * as z from 'zod';
import { UsageError, describeError } from '../base/errors.js';
import { isFile, readUserFile, replaceFile } from '../base/files.js';
import { limits } from '../base/limits.js';
import { settingsSchema } from '../model/settings.js';
import { upgradeVersion1 } from './submissionV1.js';

const SUBMISSION_VERSION = 2;
const SUBMISSION_BYTES = 16 * 1024 * 1024;

const job = z.object({ id: z.string().regex(/^\d+$/), cluster: z.string().optional() });
const schema = z.object({
  shards: z.int().min(1).max(limits.shards),
  settings: settingsSchema,
  /** The tasks' --log-format and --log-level. */
  logging: z.object({ format: z.string().optional(), level: z.string().optional() }),
  /** The variables that every task sets, or unsets if null. The names go unquoted into a shell script. */
  variables: z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string().nullable()),
  sbatchFlags: z.array(z.string()),
  /** The plan's fingerprint, tier and architecture. Absent with --no-check. */
  plan: z.string().optional(),
  /** Oldest first. */
  jobs: z.array(z.object({ array: job, merge: job })),
});

export type Submission = z.infer<typeof schema>;
export type SubmittedVariables = Submission['variables'];
/** The jobs that one call of `submit` queued. */
export type JobPair = Submission['jobs'][number];

/** The merge job writes its reports directly into `path`. */
export class SubmissionFolder {
  /** Holds one folder of results for each shard. */
  readonly shards: string;
  /** Holds the scripts, the frozen input files and the jobs' logs. */
  readonly slurm: string;
  private readonly file: string;

  constructor(readonly path: string) {
    this.shards = join(path, 'shards');
    this.slurm = join(path, 'slurm');
    this.file = join(this.slurm, 'submission.json');
  }

  /** `shard` is a number, or a placeholder that Slurm or the shell expands to one. */
  static logName(shard: number | string): string {
    return `shard-${shard}.log`;
  }

  shardFolder(shard: number): string {
    return join(this.shards, String(shard));
  }

  read(): Submission | undefined {
    if (!isFile(this.file)) return undefined;
    const text = readUserFile(this.file, 'the submission', SUBMISSION_BYTES);
    try {
      const document: unknown = JSON.parse(text);
      const { version } = z.object({ version: z.number() }).parse(document);
      if (version > SUBMISSION_VERSION)
        throw new Error(`version ${version} is newer than ${SUBMISSION_VERSION}`);
      return schema.parse(version === 1 ? upgradeVersion1(document) : document);
    } catch (error) {
      const problem = error instanceof z.ZodError ? 'it is not what submit wrote' : describeError(error);
      throw new UsageError(
        `cannot use ${this.file}: ${problem}. Use the rocm-ctest that wrote it, or submit into a new --output-dir.`,
      );
    }
  }

  write(submission: Submission): void {
    writeInput(this.file, `${JSON.stringify({ version: SUBMISSION_VERSION, ...submission }, null, 2)}\n`);
  }
}

export function writeInput(path: string, text: string): void {
  try {
    replaceFile(path, text);
  } catch (error) {
    throw new UsageError(`--output-dir: cannot write ${path}: ${describeError(error)}`);
  }
}
