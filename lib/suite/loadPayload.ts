// Loads each payload once, under a lock that keeps other runs on this machine from loading it at the same time.
import { join } from 'node:path';
import { unique } from '../base/collections.js';
import { SetupError, describeError } from '../base/errors.js';
import { isReadOnly } from '../base/files.js';
import { limits } from '../base/limits.js';
import { Stop } from '../base/stop.js';
import { type Listing, cannotLoad, listTests } from '../ctest/listing.js';
import type { LoadTarget } from '../ctest/target.js';
import { type LinkedPayloads, MAKE_WRITABLE, TEST_FILE, followLinks } from '../discover/payloads.js';
import { flock } from '../linux/flock.js';
import type { Context } from '../process/context.js';
import { formatDuration } from '../text/duration.js';
import type { Component, Setup } from './setup.js';

const QUIET_WAIT_MS = 2000;
/** The wait for the lock, in multiples of --list-timeout: several runs may be queued, and each may use all its time. */
const LONGEST_WAIT_IN_LOADS = 10;
const WRITE_REFUSED = /Permission denied|Read-only file system/;

type LoadedPayload = Listing & { linked: LinkedPayloads };

export class PayloadLoader {
  private readonly loaded = new Map<string, LoadedPayload>();

  constructor(
    private readonly setup: Setup,
    private readonly context: Context,
  ) {}

  /** `added` is CMake code for tests that follow the payload's. */
  async load(target: LoadTarget, added: string, component: Component): Promise<LoadedPayload> {
    const { payload, env } = target;
    // Two profiles may describe one payload.
    const key = JSON.stringify([payload, env, added]);
    const known = this.loaded.get(key);
    if (known) return known;
    const { prefix, request } = this.setup;
    const linked = followLinks(payload, prefix);
    const releases: (() => void)[] = [];
    try {
      // A load may rewrite files of its own payload and of linked payloads, so the whole prefix is locked.
      // The payload is locked too, since another run may reach it under another prefix or none.
      for (const folder of linked.runsCode ? unique([prefix ?? payload, payload]) : [])
        releases.push(await this.lock(folder, payload));
      const listing = await listTests(target, this.context.supervisor, request.listSeconds, {
        added,
        withHooks: linked.readsOtherFiles,
        testFiles: [...linked.folders].map((folder) => join(folder, TEST_FILE)),
      });
      const loaded = { ...listing, linked };
      this.loaded.set(key, loaded);
      return loaded;
    } catch (error) {
      if (error instanceof Stop) error.addActivity(`loading the payload ${payload}`);
      throw error instanceof SetupError ? blameReadOnly(error, payload, component) : error;
    } finally {
      for (const release of releases) release();
    }
  }

  private async lock(folder: string, payload: string): Promise<() => void> {
    const { log, supervisor } = this.context;
    const notice = `waiting to load ${payload}: another run holds the lock on ${folder}`;
    const timer = setTimeout(() => log.info(notice), QUIET_WAIT_MS);
    const seconds = Math.min(LONGEST_WAIT_IN_LOADS * this.setup.request.listSeconds, limits.durationSeconds);
    const timeUp = AbortSignal.timeout(Math.ceil(seconds * 1000));
    try {
      return await flock(folder, AbortSignal.any([supervisor.signal, timeUp]));
    } catch (error) {
      supervisor.signal.throwIfAborted();
      if (timeUp.aborted)
        throw cannotLoad(
          payload,
          `another process has held the lock on ${folder} for ${formatDuration(seconds)}. End it, or raise --list-timeout.`,
        );
      log.warn(`cannot lock ${folder}, so no other run may load ${payload} now: ${describeError(error)}`);
      return () => undefined;
    } finally {
      clearTimeout(timer);
    }
  }
}

function blameReadOnly(error: SetupError, payload: string, { rules }: Component): SetupError {
  if (!isReadOnly(payload)) return error;
  if (rules.writesToPayload)
    return cannotLoad(payload, `it is read-only, and has to be written to. ${MAKE_WRITABLE}`);
  return WRITE_REFUSED.test(error.message)
    ? new SetupError(`${error.message}\nThe payload is read-only. ${MAKE_WRITABLE}`)
    : error;
}
