// Which build of ROCm a run tested.
import * as z from 'zod';

/** What TheRock's manifest says. `repository` is a web address. */
export const manifestSchema = z.object({
  packageVersion: z.string().optional(),
  commit: z.string().optional(),
  runId: z.string().optional(),
  projects: z.array(z.object({ name: z.string(), commit: z.string(), repository: z.string().optional() })),
});
export type Manifest = z.infer<typeof manifestSchema>;

/** As summary.json, `compare` and `history` give it. */
export interface Build {
  rocmVersion?: string;
  packageVersion?: string;
  /** A digest of the manifest. */
  id?: string;
  /** When its first shard started, in ISO 8601. */
  startedAt: string;
  /** Of TheRock. */
  commit?: string;
  /** Of the CI run that built it. */
  runId?: string;
  /** By project. */
  commits?: Record<string, string>;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 10);
}
