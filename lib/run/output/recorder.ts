// Takes each event of a live run to the record's file, to its in-memory form and to the listeners.
import { describeError } from '../../base/errors.js';
import type { Log } from '../../base/inputs.js';
import type { Header, NewEvent } from '../../record/events.js';
import { type Execution, RunRecord } from '../../record/runRecord.js';
import { RecordWriter } from '../../record/writer.js';
import type { CaseStart, RunListener } from '../../report/console.js';

interface RecorderOutputs {
  listeners: readonly RunListener[];
  log: Log;
  /** Called when the file cannot be written. Events still reach the listeners and the reports. */
  onWriteFailure: (error: unknown) => void;
}

export class Recorder {
  readonly record: RunRecord;
  private readonly writer: RecordWriter;
  private readonly listeners: Set<RunListener>;

  constructor(
    folder: string,
    header: Omit<Header, 'type' | 'at'>,
    private readonly options: RecorderOutputs,
  ) {
    const started = { type: 'run-started' as const, at: Date.now(), ...header };
    this.writer = new RecordWriter(folder);
    this.writer.write(started);
    this.record = new RunRecord(folder, started);
    this.listeners = new Set(options.listeners);
  }

  emit(fields: NewEvent): Execution | undefined {
    // The type and time come first, where a reader can see them without parsing the line.
    const event = Object.assign({ type: fields.type, at: Date.now() }, fields);
    // Apply before writing: that makes equal diagnoses one object, which `packCases` compares by identity.
    const execution = this.record.apply(event);
    try {
      this.writer.write(event);
    } catch (error) {
      this.options.onWriteFailure(error);
    }
    this.notifyListeners((listener) => listener.event(event, execution));
    return execution;
  }

  output(execution: Execution, bytes: Buffer): void {
    this.notifyListeners((listener) => listener.output?.(execution, bytes));
  }

  caseStarted(execution: Execution, start: CaseStart): void {
    this.notifyListeners((listener) => listener.caseStarted?.(execution, start));
  }

  close(): void {
    this.writer.close();
  }

  private notifyListeners(deliver: (listener: RunListener) => void): void {
    for (const listener of this.listeners) {
      try {
        deliver(listener);
      } catch (error) {
        this.listeners.delete(listener);
        this.options.log.error(`a reporter failed and is left out from here on: ${describeError(error)}`);
      }
    }
  }
}
