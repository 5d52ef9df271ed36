// Reads the GPUs from the KFD driver's topology, and skips the same nodes as the ROCm runtime does.
import { accessSync, constants, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../base/errors.js';

export interface Device {
  /** Old kernels do not tell it. */
  arch?: string;
  /** `GPU-` and 16 hex digits. The partitions of one card share it. */
  uuid?: string;
  /** Its address, such as `0000:c1:00.0`. */
  pci?: string;
  /** The N of its `/dev/dri/renderD<N>`. */
  renderMinor?: number;
}

export interface Topology {
  /** The GPUs that this process can open, in the runtime's order. */
  devices: Device[];
  /** Why there are none. */
  absence?: { kind: 'no-driver' | 'no-permission' | 'no-device'; message: string };
}

const NODES = 'sys/class/kfd/kfd/topology/nodes';

export function readTopology(systemRoot: string): Topology {
  const nodesFolder = join(systemRoot, NODES);
  let names: string[];
  try {
    names = readdirSync(nodesFolder).filter((name) => /^\d+$/.test(name));
  } catch {
    return absent('no-driver', `no driver: ${nodesFolder} is missing, so amdgpu is not loaded`);
  }
  const nodes = names
    .sort((a, b) => Number(a) - Number(b))
    .map((name) => readProperties(join(nodesFolder, name, 'properties')))
    .filter((node) => Number(node.get('simd_count')) > 0);
  if (nodes.length === 0) return absent('no-device', 'the driver shows this process no GPU');

  const kfd = join(systemRoot, 'dev/kfd');
  const kfdError = accessError(kfd);
  if (kfdError === 'EACCES') return forbidden(kfd);
  if (kfdError)
    return absent('no-device', `${kfd} is missing or blocked; a container needs --device /dev/kfd`);

  const devices: Device[] = [];
  for (const node of nodes) {
    const renderNode = join(systemRoot, `dev/dri/renderD${node.get('drm_render_minor') ?? ''}`);
    const error = accessError(renderNode);
    if (error === 'EACCES') return forbidden(renderNode);
    if (!error) devices.push({ arch: archOf(node), uuid: uuidOf(node) });
  }
  if (devices.length > 0) return { devices };
  const folder = join(systemRoot, 'dev/dri');
  return absent(
    'no-device',
    `no GPU's render node in ${folder} can be opened; a container needs --device /dev/dri`,
  );
}

/** gfx90a for 9, 0, 10: the last two are written in hex. */
export function archFromVersion(major: number, minor: number, step: number): string {
  return `gfx${major}${minor.toString(16)}${step.toString(16)}`;
}

function archOf(node: ReadonlyMap<string, string>): string | undefined {
  const version = Number(node.get('gfx_target_version'));
  if (!(version > 0)) return undefined;
  return archFromVersion(Math.floor(version / 10000), Math.floor(version / 100) % 100, version % 100);
}

function uuidOf(node: ReadonlyMap<string, string>): string | undefined {
  const id = BigInt(node.get('unique_id') ?? 0);
  return id === 0n ? undefined : `GPU-${id.toString(16).padStart(16, '0')}`;
}

function readProperties(path: string): Map<string, string> {
  try {
    const lines = readFileSync(path, 'utf8').matchAll(/^(\w+) (\d+)\s*$/gm);
    return new Map([...lines].map(([, name = '', value = '']) => [name, value]));
  } catch {
    // In a container, the nodes of other jobs are listed but cannot be read.
    return new Map();
  }
}

/** Asks without opening the device, which can hang after a driver crash. */
function accessError(path: string): string | undefined {
  try {
    accessSync(path, constants.R_OK | constants.W_OK);
    return undefined;
  } catch (error) {
    return errorCode(error) ?? 'EIO';
  }
}

function forbidden(path: string): Topology {
  return absent(
    'no-permission',
    `no permission to open ${path}; add this user to the render and video groups`,
  );
}

function absent(kind: NonNullable<Topology['absence']>['kind'], message: string): Topology {
  return { devices: [], absence: { kind, message } };
}
