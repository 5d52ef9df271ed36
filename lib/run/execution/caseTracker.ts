// Follows the cases of one execution as they start and end, and leaves out those that ran in a poisoned process.
import { findGpuFault, poisonsProcess } from '../../causes/rulebook.js';
import type { CaseListener } from '../../frameworks/program.js';
import type { CaseId, CaseResult } from '../../model/cases.js';

export interface RunningCase extends CaseId {
  /** As `performance.now()` tells the time. */
  since: number;
}

/** Where the cases go, once the execution is on record. `number` counts them from 1, in the order of their starts. */
interface CaseSink {
  started(name: string): void;
  finished(result: CaseResult, number: number): void;
}

export class CaseTracker {
  /** Several at a time only where the framework has workers. */
  readonly running = new Map<string, RunningCase>();
  /** Since when a set-up or tear-down has been running, unless a case is. */
  outsideSince?: number;
  firstCaseAt?: number;
  /** How many cases have started. */
  begun = 0;
  /** The fault that poisoned the process. Set only once a further case has started in it. */
  poison?: string;
  /** Must end the process. Set it only if the remaining cases can run in a new one. */
  onPoison?: () => void;
  /** The first case that showed a fault that poisons the process. */
  poisoner?: { name: string; number: number; summary: string };
  /** The start numbers of the cases that have no result yet. */
  private readonly numbers = new Map<string, number>();
  private sink?: CaseSink;
  /** Results that arrived before `attach`: a program may report a case before ctest reports the program's start. */
  private early: [CaseResult, number][] = [];

  readonly listener: CaseListener = {
    started: (id) => this.start(id),
    ended: ({ name }, words) => {
      this.running.delete(name);
      const fault = words === undefined ? undefined : findGpuFault(words);
      if (fault) this.blame(name, this.numbers.get(name) ?? this.begun, fault.summary);
    },
    finished: (result) => this.finish(result),
    outsideCases: (isBusy) => void (this.outsideSince = isBusy ? performance.now() : undefined),
  };

  attach(sink: CaseSink): void {
    this.sink = sink;
    for (const [result, number] of this.early.splice(0)) sink.finished(result, number);
  }

  /** Call it with each diagnosed result. False for a case that started after the poisoner, whose result is dropped. */
  admits({ name, diagnosis }: CaseResult, number: number): boolean {
    if (diagnosis && poisonsProcess(diagnosis)) this.blame(name, number, diagnosis.summary);
    return number <= (this.poisoner?.number ?? Infinity);
  }

  /** The case that has been running for the longest. */
  oldest(): RunningCase | undefined {
    const [running] = this.running.values();
    return running;
  }

  private start({ name, position }: CaseId): void {
    if (this.running.has(name)) return;
    const since = performance.now();
    this.numbers.set(name, ++this.begun);
    this.firstCaseAt ??= since;
    this.running.set(name, { name, position, since });
    this.sink?.started(name);
    this.endIfPoisoned();
  }

  private finish(result: CaseResult): void {
    const number = this.numbers.get(result.name) ?? this.begun;
    this.numbers.delete(result.name);
    this.running.delete(result.name);
    if (this.sink) this.sink.finished(result, number);
    else this.early.push([result, number]);
  }

  private blame(name: string, number: number, summary: string): void {
    if (this.onPoison && number < (this.poisoner?.number ?? Infinity))
      this.poisoner = { name, number, summary };
    this.endIfPoisoned();
  }

  private endIfPoisoned(): void {
    if (!this.poisoner || this.begun <= this.poisoner.number || this.poison !== undefined) return;
    this.poison = this.poisoner.summary;
    this.onPoison?.();
  }
}
