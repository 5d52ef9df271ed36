import type { Environment, Log } from '../base/inputs.js';
import type { Supervisor } from './supervisor.js';

/** What the stages get from the outside world. */
export interface Context {
  /** The environment that the command was started with. */
  env: Environment;
  log: Log;
  supervisor: Supervisor;
}
