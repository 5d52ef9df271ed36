// Finds and ends the processes that descend from ours, through /proc.
import { readdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy, reachable } from '../base/collections.js';
import { unlessThrown } from '../base/errors.js';
import { readIfAny, readLinkIfAny } from '../base/files.js';

/** Children get a marker file on this descriptor, which is high enough not to be in a test's way. */
export const MARKER_DESCRIPTOR = 19;

/**
 * How we recognise our descendants. A process can lose any one mark (`env -i`, closing descriptors, `setsid`), so it is
 * ours if it has any of them, or if its parent or a process in its session is ours.
 */
export interface ProcessMarks {
  /** A prefix of one of its `NAME=value` environment entries. */
  variable: string;
  /** A prefix of the path that is open on `MARKER_DESCRIPTOR`. */
  file?: string;
  session?: number;
  /** A session that also holds other tests, so being in it does not mark a process. */
  sharedSession?: number;
  /** A process that the caller ends itself. */
  exceptPid?: number;
}

export interface EndedProcess {
  pid: number;
  command: string;
}

interface ProcessEntry {
  pid: number;
  parent: number;
  session: number;
  startTicks: string;
}

/** The time that a process has to clean up, between SIGTERM and SIGKILL. */
const GRACE_MS = 2000;
/** How long to keep trying. A process stuck in the GPU driver survives even SIGKILL, and must not block us. */
const GIVE_UP_MS = 3500;

/** Sends SIGTERM, then SIGKILL, until no marked process is left or the time is up. Returns all that it signalled. */
export async function endProcesses(marks: ProcessMarks): Promise<EndedProcess[]> {
  const ended = new Map<number, EndedProcess>();
  const known = new Set<string>();
  const started = performance.now();
  for (let elapsed = 0; elapsed < GIVE_UP_MS; elapsed = performance.now() - started) {
    const alive = findMarked(marks, known).filter(({ pid }) => pid !== marks.exceptPid);
    if (alive.length === 0) break;
    for (const entry of alive) {
      if (!ended.has(entry.pid)) {
        ended.set(entry.pid, { pid: entry.pid, command: readProgramName(entry.pid) });
        known.add(pidWithStartTime(entry));
        sendSignal(entry.pid, 'SIGTERM');
      }
      if (elapsed >= GRACE_MS) sendSignal(entry.pid, 'SIGKILL');
    }
    await sleep(20);
  }
  return [...ended.values()];
}

/** Processes that were sent SIGSTOP, parents first. */
export interface FrozenProcesses {
  processes: EndedProcess[];
  resume(): void;
  kill(): void;
}

/** Sends SIGSTOP to the marked children of `parent`, and to their descendants. */
export function freezeTree(marks: ProcessMarks, parent: number | undefined): FrozenProcesses {
  const marked = findMarked(marks, new Set());
  const children = groupBy(marked, (entry) => entry.parent);
  const roots = marked.filter((entry) => entry.parent === parent);
  const tree = [...reachable(roots, ({ pid }) => children.get(pid) ?? [])];
  const signal = (name: NodeJS.Signals): void => {
    for (const entry of tree)
      if (processIdentity(entry.pid) === pidWithStartTime(entry)) sendSignal(entry.pid, name);
  };
  signal('SIGSTOP');
  return {
    processes: tree.map(({ pid }) => ({ pid, command: readProgramName(pid) })),
    resume: () => signal('SIGCONT'),
    kill: () => signal('SIGKILL'),
  };
}

/** The pid with its start time, which guards against pid reuse. Undefined once the process has ended. */
export function processIdentity(pid: number): string | undefined {
  const entry = readEntry(pid);
  return entry && pidWithStartTime(entry);
}

/** Identifies the host, boot and pid namespace. Two processes with equal values can look each other up by pid. */
export function processNamespace(): string {
  return [
    hostname(),
    readIfAny('/proc/sys/kernel/random/boot_id')?.trim(),
    readLinkIfAny('/proc/self/ns/pid'),
  ].join(' ');
}

/** This process's soft limit on open files. Undefined if there is none, or it cannot be read. */
export function readDescriptorLimit(): number | undefined {
  const limit = /^Max open files +(\d+)/m.exec(readIfAny('/proc/self/limits') ?? '')?.[1];
  return limit === undefined ? undefined : Number(limit);
}

function findMarked(marks: ProcessMarks, known: ReadonlySet<string>): ProcessEntry[] {
  const ownSession = readEntry(process.pid)?.session;
  const entries = readdirSync('/proc')
    .flatMap((name) => (/^\d+$/.test(name) ? (readEntry(Number(name)) ?? []) : []))
    // Our children lead sessions of their own. Session 0 is the kernel's, or lies outside this container.
    .filter((entry) => entry.session !== ownSession && entry.session !== 0);
  const marked = entries.filter((entry) => known.has(pidWithStartTime(entry)) || hasMark(entry, marks));
  const children = groupBy(entries, (entry) => entry.parent);
  const sessions = groupBy(entries, (entry) => entry.session);
  if (marks.sharedSession !== undefined) sessions.delete(marks.sharedSession);
  return [
    ...reachable(marked, (entry) => [
      ...(children.get(entry.pid) ?? []),
      ...(sessions.get(entry.session) ?? []),
    ]),
  ];
}

function hasMark({ pid, session }: ProcessEntry, marks: ProcessMarks): boolean {
  return (
    session === marks.session ||
    `\0${readIfAny(`/proc/${pid}/environ`) ?? ''}`.includes(`\0${marks.variable}`) ||
    (marks.file !== undefined &&
      (readLinkIfAny(`/proc/${pid}/fd/${MARKER_DESCRIPTOR}`) ?? '').startsWith(marks.file))
  );
}

function readEntry(pid: number): ProcessEntry | undefined {
  const stat = readIfAny(`/proc/${pid}/stat`);
  if (stat === undefined) return undefined;
  // The program's name is in parentheses, and may itself hold spaces and parentheses.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  // A zombie counts as ended, unless only its main thread has exited (field 17 is the thread count).
  if (fields[0] === 'Z' && fields[17] === '1') return undefined;
  return { pid, parent: Number(fields[1]), session: Number(fields[3]), startTicks: fields[19] ?? '' };
}

function pidWithStartTime(entry: ProcessEntry): string {
  return `${entry.pid}@${entry.startTicks}`;
}

/** Only the program: its arguments may hold secrets, and this goes into the record. */
function readProgramName(pid: number): string {
  return readIfAny(`/proc/${pid}/comm`)?.trim() ?? '';
}

/** False if the process has ended by itself in the meantime. */
export function sendSignal(pid: number, signal: NodeJS.Signals): boolean {
  return unlessThrown(() => process.kill(pid, signal)) ?? false;
}
