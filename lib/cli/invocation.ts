import type { DivertSignals } from '../diagnose/exec/foreground.js';
import type { RunContext } from '../run/shard.js';
import type { Flags } from './flags.js';

/** What every command is given. */
export interface Invocation extends RunContext {
  flags: Flags;
  divertSignals: DivertSignals;
  commandNames: readonly string[];
}
