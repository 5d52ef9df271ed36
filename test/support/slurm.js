// A real Slurm of one node, with its own key, state and ports, that listens on loopback only.
import { randomBytes } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { hostname, tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { waitFor } from './cli.js';
import { requireTool } from './tools.js';

const tool = (name) => requireTool(name, 'Install slurmctld, slurmd, slurm-client and munge');
export const GPUS = 4;

/** Starts the daemons, which end with the tap test `t`. `env` directs Slurm's commands to them. */
export async function startSlurm(t) {
  const host = hostname().split('.')[0];
  // The daemons bind to the address of the host name, whatever their configuration says.
  const addresses = await lookup(hostname(), { all: true, family: 4 });
  const { address } = addresses[0];
  if (!addresses.every((found) => found.address.startsWith('127.')))
    throw new Error(`${hostname()} is ${address}, not loopback, so Slurm would listen on the network`);

  const dir = fs.mkdtempSync(join(tmpdir(), 'rocm-ctest-slurm-'));
  const at = (name) => join(dir, name);
  const env = { SLURM_CONF: at('slurm.conf') };
  const ports = await freePorts(2);
  configure(at, { host, address, ports });

  const call = async (name, ...args) =>
    (await execa(tool(name), args, { env: { PATH: process.env.PATH, ...env }, extendEnv: false })).stdout;
  const queued = () => call('squeue', '--noheader', '--array', '--format=%i %T');
  const daemons = [];
  const start = (name, ...args) => {
    const output = { file: at(`${name}.out`) };
    daemons.unshift(execa(tool(name), args, { env, stdout: 'ignore', stderr: output, reject: false }));
  };
  let ready = false;
  t.teardown(async () => {
    try {
      if (ready) {
        await call('scancel', '--partition=gpu');
        await waitFor(async () => (await queued()) === '', 'the queue to empty');
      }
    } finally {
      for (const daemon of daemons) {
        daemon.kill();
        await daemon;
      }
      fs.rmSync(dir, { recursive: true, force: true });
    }
  });

  const files = ['key-file', 'pid-file', 'seed-file', 'socket'].map(
    (kind) => `--${kind}=${at(`munge.${kind}`)}`,
  );
  start('munged', '--foreground', ...files);
  try {
    await waitFor(() => fs.existsSync(at('munge.socket')), 'munged');
    start('slurmctld', '-D');
    start('slurmd', '-D', '-N', host);
    const state = () => call('sinfo', '--noheader', '--format=%T').catch(() => '');
    await waitFor(async () => (await state()) === 'idle', 'the node to be idle');
  } catch (error) {
    const logs = fs.readdirSync(dir).filter((name) => name.endsWith('.out'));
    throw new Error(logs.map((name) => fs.readFileSync(at(name), 'utf8')).join('\n'), { cause: error });
  }
  ready = true;
  return { env, call, queued, ports };
}

function configure(at, { host, address, ports }) {
  // munged wants everybody to be able to reach its socket.
  fs.chmodSync(at('.'), 0o755);
  fs.writeFileSync(at('munge.key-file'), randomBytes(128), { mode: 0o600 });
  for (const folder of ['state', 'spool']) fs.mkdirSync(at(folder));
  // Slurm takes only devices for GPUs.
  for (let gpu = 0; gpu < GPUS; gpu++) fs.symlinkSync('/dev/null', at(`gpu${gpu}`));
  fs.writeFileSync(at('gres.conf'), `Name=gpu File=${at('gpu')}[0-${GPUS - 1}]\n`);
  const { username } = userInfo();
  fs.writeFileSync(
    at('slurm.conf'),
    `ClusterName=test
SlurmctldHost=${host}(${address})
SlurmctldPort=${ports[0]}
SlurmdPort=${ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=${at('munge.socket')}
SlurmUser=${username}
SlurmdUser=${username}
StateSaveLocation=${at('state')}
SlurmdSpoolDir=${at('spool')}
SlurmctldPidFile=${at('slurmctld.pid')}
SlurmdPidFile=${at('slurmd.pid')}
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
MailProg=/bin/true
NodeName=${host} NodeAddr=${address} CPUs=${GPUS + 1} Gres=gpu:${GPUS}
PartitionName=gpu Nodes=ALL Default=YES State=UP
`,
  );
}

async function freePorts(amount) {
  const servers = Array.from({ length: amount }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
