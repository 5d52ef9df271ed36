// Reads the GPUs from the KFD driver's topology, and skips the same nodes as the ROCm runtime does.
import { constants } from 'node:fs';
import { basename, join } from 'node:path';
import { groupBy, sum } from '../base/collections.js';
import { accessError, listIfAny, readIfAny } from '../base/files.js';
import { expandWildcards } from '../base/glob.js';

export interface Device {
  /** Old kernels do not report it. */
  arch?: string;
  /** `GPU-` and 16 hex digits. The partitions of one card share it. */
  uuid?: string;
  /** Its address, such as `0000:c1:00.0`. */
  pci?: string;
  /** The N of its `/dev/dri/renderD<N>`. */
  renderMinor?: number;
  /** The number of SIMDs, which tells a discrete GPU from an integrated one. */
  simds?: number;
  /** The runtime's node id. The numbering includes CPUs, and skips GPUs that this process cannot open. */
  node?: number;
}

export interface Topology {
  /** The GPUs that this process can open, in the runtime's order. */
  devices: Device[];
  /** Why `devices` is empty. */
  absence?: { kind: 'no-driver' | 'no-permission' | 'no-device'; message: string };
}

const NODES = 'sys/class/kfd/kfd/topology/nodes';

export function readTopology(systemRoot: string): Topology {
  const nodesFolder = join(systemRoot, NODES);
  const names = listIfAny(nodesFolder);
  if (!names) return noDevices('no-driver', `no driver: ${nodesFolder} is missing, so amdgpu is not loaded`);
  const nodes = names
    .filter((name) => /^\d+$/.test(name))
    .sort((a, b) => Number(a) - Number(b))
    .map((name) => readProperties(join(nodesFolder, name, 'properties')))
    .filter((node) => node.size > 0);
  const isGpu = (node: ReadonlyMap<string, string>): boolean => Number(node.get('simd_count')) > 0;
  if (!nodes.some(isGpu)) return noDevices('no-device', 'the driver shows this process no GPU');

  const kfd = join(systemRoot, 'dev/kfd');
  const kfdError = deviceError(kfd);
  if (kfdError === 'EACCES') return noPermission(kfd);
  if (kfdError)
    return noDevices('no-device', `${kfd} is missing or blocked; a container needs --device /dev/kfd`);

  const devices: Device[] = [];
  let cpus = 0;
  for (const node of nodes) {
    if (!isGpu(node)) {
      cpus++;
      continue;
    }
    const renderMinor = Number(node.get('drm_render_minor'));
    const renderNode = join(systemRoot, `dev/dri/renderD${renderMinor}`);
    const error = deviceError(renderNode);
    if (error === 'EACCES') return noPermission(renderNode);
    if (error) continue;
    devices.push({
      arch: nodeArchitecture(node),
      uuid: nodeUuid(node),
      pci: nodePciAddress(node),
      renderMinor,
      simds: Number(node.get('simd_count')),
      node: cpus + devices.length,
    });
  }
  if (devices.length > 0) return { devices };
  const folder = join(systemRoot, 'dev/dri');
  return noDevices(
    'no-device',
    `no GPU's render node in ${folder} can be opened; a container needs --device /dev/dri`,
  );
}

/** The driver's count of the GPU's uncorrectable errors, if known. Reading queries the hardware, so do not poll. */
export function readUncorrectableErrors(systemRoot: string, renderMinor: number): number | undefined {
  const folder = join(systemRoot, `sys/class/drm/renderD${renderMinor}/device/ras`);
  // Each block of the chip has a counter under the old name, the new name, or both.
  const counters = expandWildcards(folder, '*').flatMap((path) => {
    const [, old, block = old] = /^(\w+)_err_count$|^aca_(\w+)$/.exec(basename(path)) ?? [];
    return block === undefined ? [] : [{ block, path }];
  });
  const counts = [...groupBy(counters, ({ block }) => block).values()].map((same) => {
    const readings = same.flatMap(({ path }) => /^ue: *(\d+)/m.exec(readIfAny(path) ?? '')?.[1] ?? []);
    return readings.length > 0 ? Math.max(...readings.map(Number)) : undefined;
  });
  const total = sum(counts, (count) => count ?? 0);
  // Zero proves nothing if a block's counter is unreadable: that block may have the errors.
  return total === 0 && (counts.length === 0 || counts.includes(undefined)) ? undefined : total;
}

/** gfx90a for 9, 0, 10: the last two are written in hex. */
export function archFromVersion(major: number, minor: number, step: number): string {
  return `gfx${major}${minor.toString(16)}${step.toString(16)}`;
}

function nodeArchitecture(node: ReadonlyMap<string, string>): string | undefined {
  const version = Number(node.get('gfx_target_version'));
  if (!(version > 0)) return undefined;
  return archFromVersion(Math.floor(version / 10000), Math.floor(version / 100) % 100, version % 100);
}

function nodeUuid(node: ReadonlyMap<string, string>): string | undefined {
  const id = BigInt(node.get('unique_id') ?? 0);
  return id === 0n ? undefined : `GPU-${id.toString(16).padStart(16, '0')}`;
}

/** `location_id` packs the bus, the device and the function into 8, 5 and 3 bits. */
function nodePciAddress(node: ReadonlyMap<string, string>): string | undefined {
  const location = Number(node.get('location_id'));
  if (!(location > 0)) return undefined;
  const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');
  const domain = Number(node.get('domain') ?? 0);
  return `${hex(domain, 4)}:${hex(location >> 8, 2)}:${hex((location >> 3) & 31, 2)}.${location & 7}`;
}

function readProperties(path: string): Map<string, string> {
  // In a container, the nodes of other jobs are listed but cannot be read.
  const lines = (readIfAny(path) ?? '').matchAll(/^(\w+) (\d+)\s*$/gm);
  return new Map([...lines].map(([, name = '', value = '']) => [name, value]));
}

/** Uses access(2), since opening the device can hang after a driver crash. */
function deviceError(path: string): string | undefined {
  return accessError(path, constants.R_OK | constants.W_OK);
}

function noPermission(path: string): Topology {
  return noDevices(
    'no-permission',
    `no permission to open ${path}; add this user to the render and video groups`,
  );
}

function noDevices(kind: NonNullable<Topology['absence']>['kind'], message: string): Topology {
  return { devices: [], absence: { kind, message } };
}
