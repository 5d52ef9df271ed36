// What the tests of a page share: its texts, and its room for output and for cases.
import { truncate } from '../../text/printable.js';
import { OutputBudget } from './outputs.js';

const LONGEST_SENTENCE = 2000;
const MOST_CASES = 5000;
/** A part lists this many cases however many the parts before it had. */
const FEWEST_CASES = 10;

export class Shared {
  readonly texts = new Map<string, number>();
  readonly outputs = new OutputBudget();
  private casesLeft = MOST_CASES;

  /** The position of a text in `PageData.texts`. */
  text(text: string): number {
    const position = this.texts.get(text) ?? this.texts.size;
    if (position === this.texts.size) this.texts.set(text, position);
    return position;
  }

  sentence(text: string | undefined): number | undefined {
    return text ? this.text(truncate(text, LONGEST_SENTENCE)) : undefined;
  }

  /** How many of a part's cases the page takes. Half of the room stays for the parts after it. */
  admitCases(amount: number): number {
    const admitted = Math.min(amount, Math.max(FEWEST_CASES, Math.floor(this.casesLeft / 2)));
    this.casesLeft -= admitted;
    return admitted;
  }
}
