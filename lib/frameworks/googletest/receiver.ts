// The worker thread that receives GoogleTest's events. GoogleTest blocks while nobody reads them, and a stalled console
// or a slow disk can hold up the main thread for a long time.
import { type AddressInfo, type Socket, createServer } from 'node:net';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { parentPort } from 'node:worker_threads';
import { listClients, findSocketOwner, processesWith } from '../../linux/sockets.js';

export interface ReceiverRequest {
  kind: 'open' | 'close';
  id: number;
}

/** A process that has begun to run cases. */
export interface Sender {
  /** The serial number of its connection to the port, from 1. */
  number: number;
  /** The socket's inode. Undefined if the socket closed before we looked, so any user may have sent the events. */
  inode?: string;
  /** The number of the sender that it replaced through exec(). */
  replaces?: number;
  /** A case of another sender started it. Its events are not passed on. */
  isChild?: boolean;
}

export type ReceiverMessage = { id: number } & (
  | { kind: 'listening'; port: number }
  | { kind: 'refused'; reason: string }
  | { kind: 'sender'; sender: Sender }
  | { kind: 'text'; number: number; text: string }
  | { kind: 'closed'; greetings: number }
);

/** InitGoogleTest() sends this. */
const GREETING = 'gtest_streaming_protocol_version=';
/** The child of a death test connects too, but never sends this. */
const FIRST_EVENT = 'event=TestProgramStart\n';
/** Bounds the text that is buffered while a connection has not sent `FIRST_EVENT`. */
const MOST_HELD_CHARACTERS = 64 * 1024;
const MOST_OTHER_USERS_SOCKETS = 8;
/** On closing, an open socket that stays silent this long has nothing more to send. */
const QUIET_MS = 50;
const LONGEST_CLOSE_MS = 5000;

const post = (message: ReceiverMessage): void => parentPort?.postMessage(message);

class PortState {
  private readonly server = createServer((socket) => this.accept(socket));
  private readonly otherUsersSockets = new Set<Socket>();
  private readonly sockets = new Set<Socket>();
  private readonly senders = new Map<string, number>();
  private port = 0;
  private connections = 0;
  private reads = 0;
  private greetings = 0;
  private onAllClosed?: () => void;

  constructor(private readonly id: number) {
    this.server.on('error', ({ message }) => post({ id, kind: 'refused', reason: message }));
    this.server.listen(0, '127.0.0.1', () => {
      this.port = (this.server.address() as AddressInfo).port;
      post({ id, kind: 'listening', port: this.port });
    });
  }

  /** Forwards the events still in flight, with a time-out: a leftover process may never close its socket. */
  async close(): Promise<void> {
    const deadline = performance.now() + LONGEST_CLOSE_MS;
    for (let seen = -1; seen !== this.connections + this.reads && performance.now() < deadline;) {
      seen = this.connections + this.reads;
      if (this.sockets.size > 0)
        await Promise.race([sleep(QUIET_MS), new Promise<void>((resolve) => (this.onAllClosed = resolve))]);
      // Two turns let the event loop poll.
      await nextTurn();
      await nextTurn();
    }
    this.server.close();
    for (const socket of [...this.sockets, ...this.otherUsersSockets]) socket.destroy();
    post({ id: this.id, kind: 'closed', greetings: this.greetings });
  }

  private accept(socket: Socket): void {
    const clients = listClients(this.port);
    const client = clients.get(socket.remotePort ?? 0);
    const isOtherUser = client !== undefined && client.uid !== process.geteuid?.();
    const group = isOtherUser ? this.otherUsersSockets : this.sockets;
    group.add(socket);
    socket.on('error', () => socket.destroy());
    socket.on('close', () => {
      group.delete(socket);
      if (this.sockets.size === 0) this.onAllClosed?.();
    });
    // A test may switch to another user. Hanging up would kill it with SIGPIPE.
    if (isOtherUser) {
      if (group.size > MOST_OTHER_USERS_SOCKETS) socket.destroy();
      else socket.resume();
      return;
    }

    const number = ++this.connections;
    let held: string | undefined = '';
    let wanted = false;
    socket.setEncoding('utf8').on('data', (text: string) => {
      this.reads++;
      if (held !== undefined) {
        if (text.startsWith(GREETING)) this.greetings++;
        text = held + text;
        held = text.includes(FIRST_EVENT) ? undefined : text.slice(-MOST_HELD_CHARACTERS);
        if (held !== undefined) return;
        const open = [...clients.values()]
          .map(({ inode }) => inode)
          .filter((inode) => this.senders.has(inode));
        const sender = { number, inode: client?.inode, ...this.relate(client?.inode, open) };
        wanted = !sender.isChild;
        if (wanted && client) this.senders.set(client.inode, number);
        post({ id: this.id, kind: 'sender', sender });
      }
      if (wanted) post({ id: this.id, kind: 'text', number, text });
      throttleReads();
    });
  }

  /** Whether a new sender is a child or an exec() of a running sender. `open` has the running senders' inodes. */
  private relate(inode: string | undefined, open: readonly string[]): Pick<Sender, 'isChild' | 'replaces'> {
    if (open.length === 0) return {};
    const parents = processesWith(`GTEST_STREAM_RESULT_TO=127.0.0.1:${this.port}`);
    const pid = inode === undefined ? undefined : findSocketOwner(inode, parents);
    if (pid === undefined) return { isChild: true };
    const running = new Map(open.map((other) => [findSocketOwner(other, parents), this.senders.get(other)]));
    for (let above = parents.get(pid); above !== undefined; above = parents.get(above))
      if (running.has(above)) return { isChild: true };
    return { replaces: running.get(pid) };
  }
}

const sleepCell = new Int32Array(new SharedArrayBuffer(4));
let lastThrottle = 0;
let throttleIsDue = false;

/** GoogleTest writes each event by itself. In a flood, a pause of 1 ms turns hundreds of messages into one. */
function throttleReads(): void {
  if (throttleIsDue) return;
  throttleIsDue = true;
  setImmediate(() => {
    throttleIsDue = false;
    if (performance.now() - lastThrottle < 0.5) Atomics.wait(sleepCell, 0, 0, 1);
    lastThrottle = performance.now();
  });
}

const ports = new Map<number, PortState>();
parentPort?.on('message', ({ kind, id }: ReceiverRequest) => {
  if (kind === 'open') return void ports.set(id, new PortState(id));
  void ports.get(id)?.close();
  ports.delete(id);
});
