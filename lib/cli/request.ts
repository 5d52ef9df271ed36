// Loads what the flags of a command ask for.
import { findCtest } from '../ctest/executable.js';
import type { Timings } from '../plan/timings.js';
import { readTimingsFile } from '../report/files.js';
import { warnAboutArchitecture } from '../suite/architecture.js';
import { loadSuite } from '../suite/load.js';
import { type Request, buildRequest } from '../suite/request.js';
import { setUp } from '../suite/setup.js';
import type { Suite } from '../suite/suite.js';
import type { Flags } from './flags.js';
import type { Invocation } from './invocation.js';
import { readSettings } from './settings.js';

export function readRequest({ flags, env }: Invocation, components?: string[]): Request {
  return buildRequest(readSettings(flags, env, components), env, false, flags.sources);
}

/** The suite that the flags select, for the commands that run nothing. */
export async function loadRequested(
  invocation: Invocation,
  request = readRequest(invocation),
): Promise<Suite> {
  const setup = await setUp(request, invocation);
  warnAboutArchitecture(setup, invocation);
  return loadSuite(setup, await findCtest(setup.env, invocation.supervisor), invocation);
}

export function readTimings(flags: Flags): Timings | undefined {
  const file = flags.text('timings');
  return file === undefined ? undefined : readTimingsFile(file);
}
