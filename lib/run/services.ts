import type { Rulebook } from '../causes/rulebook.js';
import type { StackTracer } from '../causes/stacks.js';
import type { RunSettings } from '../model/settings.js';
import type { Context } from '../process/context.js';
import type { Component } from '../suite/setup.js';
import type { CaseLogs } from './output/caseLogs.js';
import type { Logs } from './output/logs.js';
import type { Recorder } from './output/recorder.js';

/** What all batches of a run share. */
export interface Services extends Context {
  settings: RunSettings;
  recorder: Recorder;
  logs: Logs;
  caseLogs: CaseLogs;
  stacks: StackTracer;
  getRulebook: (component: Component) => Rulebook;
  /** Resolves when the console can take more output. */
  drained: () => Promise<unknown> | undefined;
  /** Ends the run. The first reason counts. */
  stop: (reason: unknown) => void;
}
