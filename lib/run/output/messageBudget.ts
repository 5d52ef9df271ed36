// Limits the case messages in a record, which would be huge when thousands of cases fail. The logs have them all.
import { parseRoutine } from '../../frameworks/caseNames.js';
import type { CaseResult } from '../../model/cases.js';
import type { Diagnosis } from '../../model/cause.js';
import { isVague } from '../../report/wording.js';
import { withoutNumbers } from '../../text/phrases.js';
import { truncate } from '../../text/printable.js';

const IN_FULL = { cases: 500, characters: 8000 };
const IN_SHORT = { cases: 10_000, characters: 400 };
/** After those, `each` cases of each cause and routine keep their message, so that a report has an example. */
const EXAMPLES = { each: 3, kinds: 5000 };

export class MessageBudget {
  private written = 0;
  private readonly examples = new Map<string, number>();
  /** A repeat of the last message is always kept, since packing stores it only once. */
  private last = { whole: '', kept: '' };
  private lastStripped?: Diagnosis;

  /** Changes the result in place. */
  shorten(result: CaseResult): CaseResult {
    const { message, diagnosis } = result;
    if (message === undefined) return result;
    const written = this.written++;
    if (written >= IN_SHORT.cases && message === this.last.whole) result.message = this.last.kept;
    else if (written < IN_SHORT.cases || this.isExample(result)) {
      result.message = truncate(message, (written < IN_FULL.cases ? IN_FULL : IN_SHORT).characters);
      this.last = { whole: message, kept: result.message };
    } else {
      result.message = undefined;
      result.diagnosis = diagnosis && this.withoutEvidence(diagnosis);
    }
    return result;
  }

  private isExample({ name, status, diagnosis }: CaseResult): boolean {
    const line = diagnosis && isVague(diagnosis) ? withoutNumbers(diagnosis.line ?? '') : '';
    const key = `${status} ${diagnosis?.summary} ${line} ${parseRoutine(name)}`;
    const seen = this.examples.get(key) ?? (this.examples.size < EXAMPLES.kinds ? 0 : EXAMPLES.each);
    if (seen < EXAMPLES.each) this.examples.set(key, seen + 1);
    return seen < EXAMPLES.each;
  }

  /** Drops the line of evidence. A vague diagnosis is grouped by that line, so it keeps it, without the numbers. */
  private withoutEvidence(diagnosis: Diagnosis): Diagnosis {
    const { kind, summary } = diagnosis;
    const line = isVague(diagnosis) ? diagnosis.line && withoutNumbers(diagnosis.line) : undefined;
    if (
      this.lastStripped?.summary !== summary ||
      this.lastStripped.kind !== kind ||
      this.lastStripped.line !== line
    )
      this.lastStripped = { kind, summary, line };
    return this.lastStripped;
  }
}
