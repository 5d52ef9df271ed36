// The key of a profile that adds rules for the causes of failures.
import * as z from 'zod';
import { unlessThrown } from '../../base/errors.js';
import { word } from './fields.js';

const causeRule = z.strictObject({
  kind: z
    .string()
    .regex(/^[a-z][a-z0-9-]*$/, 'expected lower-case words joined by dashes, such as stale-database')
    .describe('The causeKind. It may be one of the built-in kinds.'),
  matches: word
    .refine(isUsefulRegex, 'expected a JavaScript regular expression that does not match empty text')
    .describe('A JavaScript regular expression for the line of output that shows it.'),
  summary: word.describe('A few words. Failures with the same kind and summary are grouped.'),
  advice: word.optional().describe('What to try.'),
  conclusive: z
    .boolean()
    .optional()
    .describe('No passing case prints this, so it also counts where it is unclear which case did.'),
  fallback: z
    .boolean()
    .optional()
    .describe('A fault of the GPU or the host can lead to this, so the built-in rules for those come first.'),
});

export const causeKeys = {
  causes: z.array(causeRule).describe('Name the causes of failures, ahead of the built-in rules.'),
};

export type CauseRule = z.infer<typeof causeRule>;

function isUsefulRegex(source: string): boolean {
  return unlessThrown(() => new RegExp(source))?.test('') === false;
}
