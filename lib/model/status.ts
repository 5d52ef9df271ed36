/** How one execution of a test can end. */
export const STATUSES = [
  'passed',
  'failed',
  'timeout',
  'crashed',
  'not-run',
  'skipped',
  'disabled',
  'interrupted',
] as const;

export type Status = (typeof STATUSES)[number];

export function isFailure(status: string): boolean {
  return status === 'failed' || status === 'timeout' || status === 'crashed' || status === 'not-run';
}
