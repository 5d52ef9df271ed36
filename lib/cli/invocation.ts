import type { RunContext } from '../run/shard.js';
import type { Flags } from './flags.js';

/** What every command is given. */
export interface Invocation extends RunContext {
  flags: Flags;
  commandNames: readonly string[];
}
