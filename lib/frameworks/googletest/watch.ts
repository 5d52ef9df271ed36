// Follows one execution of a GoogleTest program through its event stream, and checks that against its output.
import { sum } from '../../base/collections.js';
import { holdsSocket, openerOf, processesWith } from '../../linux/sockets.js';
import type { Cases } from '../../model/cases.js';
import type { Slice } from '../../model/tests.js';
import type { CaseListener, Sighting } from '../program.js';
import { GOOGLETEST, Output } from './output.js';
import { type Port, openPort } from './ports.js';
import type { Sender } from './receiver.js';
import { Stream } from './stream.js';

export interface Expectation {
  /** The cases get their positions from it. */
  slice?: Slice;
  /** The test's command is the GoogleTest program itself, and no script that may start several. */
  isDirect: boolean;
  isBrief: boolean;
}

/** What one way of watching offers. `hasRun` says that some GoogleTest program got as far as choosing its cases. */
export interface Observer {
  variables: Record<string, string>;
  output: Output;
  feed(bytes: Buffer): void;
  kill(): boolean;
  end(hasRun: boolean): Promise<Sighting>;
}

const DEAF: CaseListener = { started: () => undefined, finished: () => undefined };
const MOST_HELD_CHARACTERS = 64 * 1024 * 1024;
/** A process that has run for so long is worth looking up before anybody asks to kill it. */
const LOOK_UP_MS = 200;

export function countOnly(output: Output, whyUnobserved: string): Sighting {
  return { ...output.end(), observed: false, whyUnobserved };
}

export class StreamObserver implements Observer {
  readonly variables: Record<string, string> = {};
  readonly output = new Output();
  private port?: Port;
  private readonly streams = new Map<number, Stream>();
  /** What came from senders that were gone before we could see whose they were. */
  private readonly held = new Map<number, string[]>();
  private heldCharacters = 0;
  private hasExecuted = false;
  private children = 0;
  private latest?: { inode: string; pid?: number; timer: NodeJS.Timeout };

  constructor(
    private readonly expected: Expectation,
    private readonly listener: CaseListener,
  ) {
    this.output.onFailedName = (name) => {
      for (const stream of this.streams.values()) stream.undecided.printedAsFailed(name);
    };
  }

  /** Gives the reason if it cannot. */
  async listen(): Promise<string | undefined> {
    const port = await openPort({
      sender: (sender) => this.addSender(sender),
      text: (number, text) => {
        this.streams.get(number)?.feed(text);
        const held = this.held.get(number);
        if (held && (this.heldCharacters += text.length) <= MOST_HELD_CHARACTERS) held.push(text);
      },
    });
    if (typeof port === 'string') return port;
    this.port = port;
    this.variables.GTEST_STREAM_RESULT_TO = port.address;
    return undefined;
  }

  feed(bytes: Buffer): void {
    this.output.feed(bytes);
  }

  kill(): boolean {
    const pid = this.findProcess();
    // While it holds the socket, its id has not gone to another process.
    return pid !== undefined && holdsSocket(pid, this.latest?.inode ?? '') && killProcess(pid);
  }

  async end(hasRun: boolean): Promise<Sighting> {
    await this.port?.close();
    clearTimeout(this.latest?.timer);
    const { output, expected } = this;
    const { counter } = output;
    const isDoubtful = !this.admitHeld(hasRun);
    const streams = [...this.streams].sort(([a], [b]) => a - b).map(([, stream]) => stream);
    for (const stream of streams) stream.undecided.settleAll(output.hasPrinter || expected.isBrief);

    if (output.lostConnection)
      return {
        ...countOnly(output, 'GoogleTest aborted when it could not send its events'),
        disturbed: true,
      };
    const last = streams.at(-1);
    if (isDoubtful && (!last || !expected.isDirect))
      return countOnly(output, 'its processes ended too quickly to tell their events from another user’s');
    if (!last) return countOnly(output, 'no GoogleTest program sent events');
    const rounds = sum(streams, (stream) => stream.rounds.begun);
    if (!expected.isDirect && counter.runs.begun > rounds + this.children)
      return countOnly(output, 'some of its GoogleTest programs sent no events');
    // A case can close every descriptor. The output then shows the one run that it announced coming to its end.
    const printedItsEnd = counter.runs.begun === 1 && counter.cases?.ran === counter.announced;
    if (last.rounds.ended === 0 && printedItsEnd && this.children === 0)
      return countOnly(output, 'its events broke off before its end');
    // Such a script checks the programs that it starts, and may well expect them to fail or die.
    if (!expected.isDirect && !expected.isBrief && !output.hasPrinter && streams.length > 1)
      return countOnly(output, 'it starts several GoogleTest programs and keeps their output to itself');
    return this.describe(streams, last, rounds > 1 || this.hasExecuted);
  }

  private describe(streams: readonly Stream[], last: Stream, severalRuns: boolean): Sighting {
    const { counter } = this.output;
    const total = (kind: keyof Cases): number => sum(streams, ({ cases }) => cases[kind]);
    const cases = {
      ran: total('ran'),
      passed: total('passed'),
      skipped: total('skipped'),
      failed: total('failed'),
    };
    if (streams.every(({ skippedWhole }) => skippedWhole !== undefined))
      cases.ran = cases.skipped = counter.cases?.ran ?? 0;
    // A failure in the output is never passed over, although it may be that of a child which a case started.
    cases.failed ||= counter.cases?.failed ?? 0;
    const stated =
      counter.leftRunOpen && (counter.announced ?? 0) >= last.started ? counter.announced : undefined;
    const announced = severalRuns ? undefined : last.rounds.ended > 0 ? cases.ran : stated;
    return {
      framework: GOOGLETEST,
      observed: true,
      cases,
      announced,
      ...last.describe(announced),
      failureOutsideCases: streams
        .map((stream) => stream.describe(undefined).failureOutsideCases)
        .find(Boolean),
      severalRuns: severalRuns || streams.length > 1 || undefined,
      leftRunOpen: counter.leftRunOpen || streams.some(({ complete }) => !complete),
      skippedWhole: last.skippedWhole,
    };
  }

  private addSender({ number, inode, replaces, isChild }: Sender): void {
    if (isChild) return void this.children++;
    if (inode === undefined) return void this.held.set(number, []);
    if (replaces !== undefined) {
      this.streams.get(replaces)?.undecided.settleAll(this.output.hasPrinter);
      this.streams.delete(replaces);
      this.hasExecuted = true;
      this.children++;
    }
    this.streams.set(number, new Stream(this.expected.slice, this.listener, this.output));
    clearTimeout(this.latest?.timer);
    this.latest = { inode, timer: setTimeout(() => this.findProcess(), LOOK_UP_MS).unref() };
  }

  private findProcess(): number | undefined {
    const setting = `GTEST_STREAM_RESULT_TO=${this.port?.address ?? ''}`;
    return this.latest && (this.latest.pid ??= openerOf(this.latest.inode, processesWith(setting)));
  }

  /**
   * Any user can connect to a loopback port, and a closed socket shows no owner. What came from one counts only if
   * the test's own traces vouch for it. False if the test may have run cases that are left out for that reason.
   */
  private admitHeld(hasRun: boolean): boolean {
    if (this.held.size === 0) return true;
    const replay = (listener: CaseListener): [number, Stream][] =>
      [...this.held].map(([number, texts]) => {
        const stream = new Stream(this.expected.slice, listener, this.output);
        for (const text of texts) stream.feed(text);
        return [number, stream];
      });
    const known = [...this.streams.values()];
    // The program that ran must have connected, so a lone sender is that program.
    const isAlone = hasRun && known.length === 0 && this.held.size === 1;
    if (!isAlone && ((this.expected.isDirect && known.length > 0) || this.agreeWithOutput(known)))
      return true;
    if (!isAlone && !this.agreeWithOutput([...known, ...replay(DEAF).map(([, stream]) => stream)]))
      return false;
    // A direct program's later senders are its children.
    if (this.expected.isDirect)
      for (const number of [...this.held.keys()].slice(1)) this.children += Number(this.held.delete(number));
    for (const [number, stream] of replay(this.listener)) this.streams.set(number, stream);
    return true;
  }

  private agreeWithOutput(streams: readonly Stream[]): boolean {
    const { runs, cases } = this.output.counter;
    const through = streams.filter(({ complete }) => complete);
    return (
      streams.length > 0 &&
      streams.every(({ rounds }) => rounds.begun > 0) &&
      sum(streams, ({ rounds }) => rounds.begun) === Math.max(runs.begun, runs.counted) &&
      sum(through, ({ started }) => started) === (cases?.ran ?? 0) &&
      sum(through, (stream) => stream.cases.passed) === (cases?.passed ?? 0)
    );
  }
}

export function killProcess(pid: number): boolean {
  try {
    return process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}
