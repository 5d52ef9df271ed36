// Which build of ROCm a run tested.
import * as z from 'zod';

/** The contents of TheRock's manifest. `repository` is an http(s) URL. */
export const manifestSchema = z.object({
  packageVersion: z.string().optional(),
  commit: z.string().optional(),
  runId: z.string().optional(),
  projects: z.array(z.object({ name: z.string(), commit: z.string(), repository: z.string().optional() })),
});
export type Manifest = z.infer<typeof manifestSchema>;

/** A build as summary.json, `compare` and `history` report it. */
export interface Build {
  rocmVersion?: string;
  packageVersion?: string;
  /** A digest of the manifest. */
  id?: string;
  /** When its first shard started, in ISO 8601. */
  startedAt: string;
  /** TheRock's commit. */
  commit?: string;
  /** The id of the CI run that built it. */
  runId?: string;
  /** The commit of each project, by its name. */
  commits?: Record<string, string>;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 10);
}
