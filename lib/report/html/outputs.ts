// Decides how much of each output the page holds, so that thousands of failures still give a page that opens.
import type { PageData, PageExecution } from './data.js';

const WHOLE_BYTES = 4 * 1024 * 1024;
const SHORTENED_BYTES = 4 * 1024 * 1024;
const SHORTENED_LENGTH = 600;

/** The first outputs stay whole, the next keep their last lines, and the rest only their link to the log. */
export class OutputBudget {
  readonly cuts: PageData['outputs'] = { shortened: 0, dropped: 0 };
  private spent = 0;

  admit(output: string): Pick<PageExecution, 'output' | 'cut'> {
    if (this.spent >= WHOLE_BYTES + SHORTENED_BYTES) {
      this.cuts.dropped++;
      return { cut: 'dropped' };
    }
    const kept = this.spent < WHOLE_BYTES ? output : lastLines(output);
    // Escaping can make a text six times as long.
    this.spent += Buffer.byteLength(JSON.stringify(kept));
    if (kept.length === output.length) return { output };
    this.cuts.shortened++;
    return { output: kept, cut: 'shortened' };
  }
}

/** The end of the output. A short partial first line is dropped, and so is half a surrogate pair. */
function lastLines(output: string): string {
  if (output.length <= SHORTENED_LENGTH) return output;
  return output.slice(-SHORTENED_LENGTH).replace(/^[^\n]{0,200}\n(?=.)|^[\udc00-\udfff]/s, '');
}
