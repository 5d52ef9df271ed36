// Tells who is at the other end of a loopback connection, and how that process was started, through /proc.
import { listIfAny, readIfAny, readLinkIfAny } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import { readDescriptorLimit } from './processes.js';

interface Client {
  uid: number;
  inode: string;
}

/** The client sockets connected to a port of 127.0.0.1, by client port. Closed ones (inode 0) are left out. */
export function listClients(port: number): Map<number, Client> {
  const server = `0100007F:${port.toString(16).toUpperCase().padStart(4, '0')}`;
  const row = new RegExp(`0100007F:(\\w{4}) ${server} (?:\\S+ ){4} *(\\d+) +\\d+ ([1-9]\\d*)`, 'g');
  return new Map(
    [...(readIfAny('/proc/net/tcp') ?? '').matchAll(row)].map(([, clientPort = '', uid, inode = '']) => [
      parseInt(clientPort, 16),
      { uid: Number(uid), inode },
    ]),
  );
}

/** The processes whose initial environment has `NAME=value`, as a map from pid to parent pid. */
export function processesWith(setting: string): Map<number, number> {
  const pids = (listIfAny('/proc') ?? []).filter(
    (name) =>
      /^\d+$/.test(name) && `\0${readIfAny(`/proc/${name}/environ`) ?? ''}`.includes(`\0${setting}\0`),
  );
  return new Map(
    pids.map((pid) => {
      const stat = readIfAny(`/proc/${pid}/stat`) ?? '';
      return [Number(pid), Number(stat.slice(stat.lastIndexOf(')') + 2).split(' ')[1])];
    }),
  );
}

/** The process in `parents` that opened the socket: the topmost holder, since children inherit it. */
export function findSocketOwner(inode: string, parents: ReadonlyMap<number, number>): number | undefined {
  const holders = [...parents.keys()].filter((pid) => holdsSocket(pid, inode));
  return holders.find((pid) => !holders.includes(parents.get(pid) ?? 0));
}

export function holdsSocket(pid: number, inode: string): boolean {
  const descriptors = listIfAny(`/proc/${pid}/fd`) ?? [];
  return descriptors.some((name) => readLinkIfAny(`/proc/${pid}/fd/${name}`) === `socket:[${inode}]`);
}

export function readExecutablePath(pid: number): string {
  return readLinkIfAny(`/proc/${pid}/exe`) ?? '';
}

/** How a process was started. */
export interface StartedProcess {
  /** The first item is the executable's absolute path. */
  command: [string, ...string[]];
  cwd: string;
  env: Environment;
}

/** Undefined if the process has ended. `env` is its initial environment, without the variables that it set later. */
export function describeProcess(pid: number): StartedProcess | undefined {
  const entriesIn = (file: string): string[] =>
    readIfAny(`/proc/${pid}/${file}`)?.split('\0').slice(0, -1) ?? [];
  const [words, variables] = [entriesIn('cmdline'), entriesIn('environ')];
  const cwd = readLinkIfAny(`/proc/${pid}/cwd`) ?? '';
  const file = readExecutablePath(pid);
  if (words.length === 0 || file === '') return undefined;
  const pairs = variables.flatMap((entry) => (entry.includes('=') ? [entry.split(/=(.*)/s, 2)] : []));
  return { command: [file, ...words.slice(1)], cwd, env: Object.fromEntries(pairs) as Environment };
}

/** How many more files this process may open. */
export function spareDescriptors(): number {
  return (readDescriptorLimit() ?? 0) - (listIfAny('/proc/self/fd')?.length ?? 0);
}
