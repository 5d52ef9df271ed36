// Follows one execution of a GoogleTest program through its event stream, and checks that against its output.
import { sum } from '../../base/collections.js';
import { sendSignal } from '../../linux/processes.js';
import { holdsSocket, findSocketOwner, processesWith } from '../../linux/sockets.js';
import type { CaseId, Cases } from '../../model/cases.js';
import type { Slice } from '../../model/tests.js';
import type { CaseListener, FrameworkReport } from '../program.js';
import { type Observer, countOnly } from './observer.js';
import { GOOGLETEST, Output } from './output.js';
import { type Port, openPort } from './ports.js';
import type { Sender } from './receiver.js';
import { Stream } from './stream.js';
import { UnownedEvents } from './unowned.js';

export interface Expectation {
  /** The cases get their positions from it. */
  slice?: Slice;
  /** Its variables hold a slice, which a child would inherit. */
  isSliced: boolean;
  /** The test's command is the GoogleTest program itself, and no script that may start several. */
  isDirect: boolean;
  isBrief: boolean;
}

/** A process that has run for so long is worth looking up before anybody asks to kill it. */
const LOOK_UP_MS = 200;
/** A child is mistaken for a further program only if its parent ends within milliseconds of it. */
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
  /** The senders whose cases are not the test's own. */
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

  /** Gives the reason if it cannot. */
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
    // While it holds the socket, its id has not gone to another process.
    return pid !== undefined && holdsSocket(pid, this.latest?.inode ?? '') && sendSignal(pid, 'SIGKILL');
  }

  async end(hasRun: boolean): Promise<FrameworkReport> {
    this.initialised = await this.port?.close();
    clearTimeout(this.latest?.timer);
    const { output, expected, unowned } = this;
    const known = [...this.streams.values()];
    const accepted = unowned.vouchedFor({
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
    // Of processes that were gone before we looked, nothing shows which started which.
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

  /** Why the events are not the story of the test. */
  private whyUnobserved(streams: readonly Stream[], last: Stream): string | undefined {
    const { runs, cases, announced } = this.output.counter;
    // A case can close every descriptor. The output then shows the one run that it announced coming to its end.
    if (last.iterations.ended === 0 && this.children === 0 && runs.begun === 1 && cases?.ran === announced)
      return 'its events broke off before its end';
    if (this.expected.isDirect) return undefined;
    if (
      Math.max(runs.begun, runs.counted) >
      sum(streams, ({ iterations }) => iterations.begun) + this.children
    )
      return 'some of its GoogleTest programs sent no events';
    // Such a script checks the programs that it starts, and may well expect them to fail or die.
    if (!this.expected.isBrief && !this.output.hasPrinter && streams.length > 1)
      return 'it starts several GoogleTest programs and keeps their output to itself';
    return undefined;
  }

  /** The output may also hold the failures of children that the cases start on purpose, so only the events count. */
  private describe(streams: readonly Stream[], last: Stream): FrameworkReport {
    const severalRuns = streams.length > 1 || last.iterations.begun > 1 || this.hasCalledExec;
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
      leftRunOpen:
        this.hasCalledExec ||
        streams.some((stream) => stream !== last && stream.describe(undefined).progress !== 'complete'),
      skippedWhole: last.skippedWhole,
    };
  }

  private addSender({ number, inode, replaces, isChild }: Sender): void {
    if (isChild) this.children++;
    else if (inode === undefined) this.unowned.texts.set(number, []);
    else this.follow(number, inode, replaces);
    // The run will not count.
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
