import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import t from 'tap';
import { processesWith } from '../../dist/linux/sockets.js';

for (const folder of ['plain', 'é 日本']) {
  t.test(`finds a process by the whole value of a variable: ${folder}`, async (t) => {
    const value = `/${folder}/${randomUUID()}`;
    const child = spawn('cat', { env: { PATH: process.env.PATH, MARK: value } });
    t.teardown(() => child.kill());
    child.stdin.write('ready');
    await once(child.stdout, 'data');
    t.same([...processesWith(`MARK=${value}`)], [[child.pid, process.pid]]);
    t.equal(processesWith(`MARK=${value.slice(0, -1)}`).size, 0);
  });
}
