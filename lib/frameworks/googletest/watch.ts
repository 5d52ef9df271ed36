// Follows one execution of a GoogleTest program through its event stream, and checks that against its output.
import { sum } from '../../base/collections.js';
import { sendSignal } from '../../linux/processes.js';
import { holdsSocket, findSocketOwner, processesWith } from '../../linux/sockets.js';
import type { CaseId, CaseCounts } from '../../model/cases.js';
import type { Slice } from '../../model/tests.js';
import type { CaseListener, FrameworkReport } from '../program.js';
import { type Observer, countOnly } from './observer.js';
import { GOOGLETEST, Output } from './output.js';
import { type Port, openPort } from './ports.js';
import type { Sender } from './receiver.js';
import { Stream } from './stream.js';
import { UnownedEvents } from './unowned.js';

export interface Expectation {
  /** The slice from which the cases' positions are computed. Undefined if they get none. */
  slice?: Slice;
  /** The shard variables are set, and a child process would inherit them. */
  isSliced: boolean;
  /** The test's command is the GoogleTest program itself, and no script that may start several. */
  isDirect: boolean;
  isBrief: boolean;
}

/** After this delay the process id is looked up in advance, so that a later kill() is immediate. */
const LOOK_UP_MS = 200;
/** How many case names to remember. A child is mistaken for another program only if its parent ends just after it. */
const MOST_RECENT = 1000;

export class StreamObserver implements Observer {
  readonly variables: Record<string, string> = {};
  readonly output = new Output();
  initialised?: number;
  hadChild = false;
  private port?: Port;
  private readonly streams = new Map<number, Stream>();
  private readonly unowned = new UnownedEvents();
  private readonly recent = new Set<string>();
  private hasCalledExec = false;
  /** How many senders ran cases that are not the test's own. */
  private children = 0;
  private latest?: { inode: string; pid?: number; timer: NodeJS.Timeout };

  constructor(
    private readonly expected: Expectation,
    private readonly listener: CaseListener,
  ) {
    this.output.onFailure = (nameOrLocation) => {
      for (const stream of this.streams.values()) stream.undecided.printedAsFailed(nameOrLocation);
    };
  }

  /** Opens the port. Returns the reason if that fails. */
  async listen(): Promise<string | undefined> {
    const port = await openPort({
      sender: (sender) => this.addSender(sender),
      text: (number, text) => {
        this.streams.get(number)?.feed(text);
        this.unowned.add(number, text);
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
    // Guards against pid reuse: the process must still hold the socket.
    return pid !== undefined && holdsSocket(pid, this.latest?.inode ?? '') && sendSignal(pid, 'SIGKILL');
  }

  async end(hasRun: boolean): Promise<FrameworkReport> {
    this.initialised = await this.port?.close();
    clearTimeout(this.latest?.timer);
    const { output, expected, unowned } = this;
    const known = [...this.streams.values()];
    const accepted = unowned.findOwnSenders({
      known,
      recent: this.recent,
      output,
      hasRun,
      isDirect: expected.isDirect,
    });
    for (const number of accepted ?? []) this.streams.set(number, unowned.replay(number, this.newStream()));
    this.children += unowned.texts.size - (accepted?.length ?? 0);
    const streams = [...this.streams].sort(([a], [b]) => a - b).map(([, stream]) => stream);
    for (const stream of streams) stream.settle(output.hasPrinter || expected.isBrief);
    // For processes that ended before we looked at them, nothing shows which is the parent.
    const isUnclear = unowned.texts.size > 0 && streams.some(({ started }) => started === 0);
    this.hadChild = this.children > 0 || (streams.length > 1 && (expected.isDirect || isUnclear));

    // GoogleTest closes the socket after RUN_ALL_TESTS(), and aborts if it is called again or cannot connect.
    if (output.lostConnection)
      return {
        ...countOnly(output, 'GoogleTest aborted when it could not send its events'),
        disturbed: true,
      };
    if (!accepted)
      return countOnly(output, 'its processes ended too quickly to tell their events from another user’s');
    const last = streams.at(-1);
    if (!last) return countOnly(output, 'no GoogleTest program sent events');
    const why = this.whyUnobserved(streams, last);
    return why === undefined ? this.describe(streams, last) : countOnly(output, why);
  }

  /** Why the events do not cover the whole execution. Undefined if they do. */
  private whyUnobserved(streams: readonly Stream[], last: Stream): string | undefined {
    const { runs, cases, announced } = this.output.counter;
    // A case can close every file descriptor. The events then stop, while the output shows a normal end.
    if (last.iterations.ended === 0 && this.children === 0 && runs.begun === 1 && cases?.ran === announced)
      return 'its events broke off before its end';
    if (this.expected.isDirect) return undefined;
    if (
      Math.max(runs.begun, runs.counted) >
      sum(streams, ({ iterations }) => iterations.begun) + this.children
    )
      return 'some of its GoogleTest programs sent no events';
    // Such a script tests the programs that it starts, and may expect them to fail or crash.
    if (!this.expected.isBrief && !this.output.hasPrinter && streams.length > 1)
      return 'it starts several GoogleTest programs and keeps their output to itself';
    return undefined;
  }

  /** The output may also hold the failures of children that the cases start on purpose, so only the events count. */
  private describe(streams: readonly Stream[], last: Stream): FrameworkReport {
    const severalRuns = streams.length > 1 || last.iterations.begun > 1 || this.hasCalledExec;
    const { counter } = this.output;
    const total = (kind: keyof CaseCounts): number => sum(streams, ({ cases }) => cases[kind]);
    const cases = {
      ran: total('ran'),
      passed: total('passed'),
      skipped: total('skipped'),
      failed: total('failed'),
    };
    if (streams.every(({ skippedWhole }) => skippedWhole !== undefined))
      cases.ran = cases.skipped = counter.cases?.ran ?? 0;
    const stated = (counter.announced ?? 0) >= last.started ? counter.announced : undefined;
    const announced = severalRuns
      ? undefined
      : last.iterations.ended > 0
        ? Math.max(cases.ran, last.started)
        : stated;
    return {
      framework: GOOGLETEST,
      observed: true,
      cases,
      announced,
      ...last.describe(announced),
      failureOutsideCases: streams
        .map((stream) => stream.describe(undefined).failureOutsideCases)
        .find(Boolean),
      severalRuns: severalRuns || undefined,
      earlierProcessUnfinished:
        this.hasCalledExec ||
        streams.some((stream) => stream !== last && stream.describe(undefined).progress !== 'complete'),
      skippedWhole: last.skippedWhole,
    };
  }

  private addSender({ number, inode, replaces, isChild }: Sender): void {
    if (isChild) this.children++;
    else if (inode === undefined) this.unowned.texts.set(number, []);
    else this.follow(number, inode, replaces);
    // A child has inherited the slice, so this execution will be discarded as disturbed.
    if (this.children > 0 && this.expected.isSliced) this.kill();
  }

  private follow(number: number, inode: string, replaces: number | undefined): void {
    if (replaces !== undefined) {
      this.streams.get(replaces)?.settle(this.output.hasPrinter);
      this.streams.delete(replaces);
      this.hasCalledExec = true;
      this.children++;
    }
    this.streams.set(number, this.newStream());
    clearTimeout(this.latest?.timer);
    this.latest = { inode, timer: setTimeout(() => this.findProcess(), LOOK_UP_MS).unref() };
  }

  private newStream(): Stream {
    const { listener, recent, expected } = this;
    const started = (id: CaseId): void => {
      if (recent.add(id.name).size > MOST_RECENT) recent.delete(recent.values().next().value ?? '');
      listener.started(id);
    };
    return new Stream(
      expected.slice,
      expected.isDirect ? listener : { ...listener, started },
      this.output,
      expected.isDirect,
    );
  }

  private findProcess(): number | undefined {
    const setting = `GTEST_STREAM_RESULT_TO=${this.port?.address ?? ''}`;
    return this.latest && (this.latest.pid ??= findSocketOwner(this.latest.inode, processesWith(setting)));
  }
}
