// The interface for following a GoogleTest execution, and a fallback that only reads the printed counts.
import type { FrameworkReport } from '../program.js';
import { Output } from './output.js';

export interface Observer {
  variables: Record<string, string>;
  output: Output;
  /** After the end: how many processes initialised GoogleTest. */
  initialised?: number;
  /** After the end: a case may have started a GoogleTest program of its own. */
  hadChild?: boolean;
  feed(bytes: Buffer): void;
  kill(): boolean;
  /** `hasRun` says that some GoogleTest program got as far as choosing its cases. */
  end(hasRun: boolean): Promise<FrameworkReport>;
}

export function countingObserver(whyUnobserved: string): Observer {
  const output = new Output();
  return {
    variables: {},
    output,
    feed: (bytes) => output.feed(bytes),
    kill: () => false,
    end: () => Promise.resolve(countOnly(output, whyUnobserved)),
  };
}

export function countOnly(output: Output, whyUnobserved: string): FrameworkReport {
  return { ...output.end(), observed: false, whyUnobserved };
}
