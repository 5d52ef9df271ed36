// Opens and closes loopback ports in the receiving thread.
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { describeError } from '../../base/errors.js';
import { packageRoot } from '../../base/package.js';
import { spareDescriptors } from '../../linux/sockets.js';
import type { ReceiverMessage, ReceiverRequest, Sender } from './receiver.js';

export interface Port {
  /** The value for GTEST_STREAM_RESULT_TO. */
  address: string;
  /** Resolves once all events are delivered, with the number of processes that initialised GoogleTest. */
  close(): Promise<number>;
}

interface PortListener {
  sender(sender: Sender): void;
  text(number: number, text: string): void;
}

/** For connections, logs and ctest itself. GoogleTest dies of SIGPIPE if its connection cannot be accepted. */
const RESERVED_DESCRIPTORS = 64;
/** Counting the open descriptors is slow when there are many, so one count is reused for this many ports. */
const PORTS_PER_COUNT = 16;

const handlers = new Map<number, (message: ReceiverMessage) => void>();
let worker: Worker | undefined;
let failure: string | undefined;
let lastId = 0;
let allowance = 0;

/** Returns the reason, as a string, if no port can be opened. */
export async function openPort(listener: PortListener): Promise<Port | string> {
  // Each port needs one descriptor now, and one for its connection later.
  if (allowance <= 0)
    allowance = Math.min(PORTS_PER_COUNT, (spareDescriptors() - RESERVED_DESCRIPTORS - handlers.size) >> 1);
  if (allowance-- <= 0) return 'too few file descriptors are left (see ulimit -n)';
  const id = ++lastId;
  const opened = await ask({ kind: 'open', id }, listener);
  const close = async (): Promise<number> => {
    const closed = await ask({ kind: 'close', id }, listener);
    handlers.delete(id);
    return closed.kind === 'closed' ? closed.greetings : 0;
  };
  if (opened.kind === 'listening') return { address: `127.0.0.1:${opened.port}`, close };
  await close();
  return `no loopback port could be opened${opened.kind === 'refused' ? ` (${opened.reason})` : ''}`;
}

let awaited = 0;

/** The thread keeps this process alive only while an answer is due. */
async function ask(request: ReceiverRequest, listener: PortListener): Promise<ReceiverMessage> {
  const { id } = request;
  const thread = startThread();
  if (!thread) return { id, kind: 'refused', reason: failure ?? '' };
  if (awaited++ === 0) thread.ref();
  const answer = await new Promise<ReceiverMessage>((resolve) => {
    handlers.set(id, (message) => {
      if (message.kind === 'text') listener.text(message.number, message.text);
      else if (message.kind === 'sender') listener.sender(message.sender);
      else resolve(message);
    });
    thread.postMessage(request);
  });
  if (--awaited === 0) thread.unref();
  return answer;
}

function startThread(): Worker | undefined {
  const fail = (error: unknown): void => {
    failure = describeError(error);
    for (const [id, handle] of handlers) handle({ id, kind: 'refused', reason: failure });
  };
  try {
    if (failure === undefined)
      worker ??= new Worker(join(packageRoot, 'dist', 'frameworks', 'googletest', 'receiver.js'), {
        execArgv: [],
        // The thread retains nothing, and would fill the default 48 MB with garbage.
        resourceLimits: { maxYoungGenerationSizeMb: 4 },
      })
        .on('message', (message: ReceiverMessage) => handlers.get(message.id)?.(message))
        .on('error', fail);
  } catch (error) {
    fail(error);
  }
  return failure === undefined ? worker : undefined;
}
