// Tells storage that only this node sees from storage that a cluster shares.
import { isInside, resolveLinks } from '../base/files.js';
import { type Mount, findMount } from '../linux/mounts.js';

const SHARED_TYPES = /^(nfs4?|lustre|gpfs|beegfs|ceph|cifs|smb3|panfs|wekafs|virtiofs|9p|fuse\..*)$/;
const MEMORY_TYPES = /^(tmpfs|ramfs)$/;
const DISK_TYPES = /^(ext[234]|xfs|btrfs|zfs|f2fs|overlay)$/;
const TEMPORARY_FOLDERS = ['/tmp', '/var/tmp', '/dev/shm', '/run'];
/** What is installed here is usually installed on every node. */
const INSTALL_FOLDERS = ['/opt', '/usr'];

/** Why other nodes probably cannot see the absolute path, which need not exist yet. */
export function whyNodeLocal(path: string, mounts: readonly Mount[]): string | undefined {
  const real = resolveLinks(path);
  const mount = findMount(real, mounts);
  if (mount && SHARED_TYPES.test(mount.type)) return undefined;
  const temporary = TEMPORARY_FOLDERS.find((folder) => isInside(real, folder));
  if (temporary !== undefined) return `below ${temporary}`;
  if (!mount) return undefined;
  const inMemory = MEMORY_TYPES.test(mount.type);
  // A diskless node has its root file system in memory, so a tmpfs at / counts as a disk here.
  if ((!inMemory || mount.point === '/') && INSTALL_FOLDERS.some((folder) => isInside(real, folder)))
    return undefined;
  // A machine with no network mounts may be the file server, or the whole cluster.
  const isClient = mounts.some(({ type }) => SHARED_TYPES.test(type) && !type.startsWith('fuse.'));
  return inMemory || (isClient && DISK_TYPES.test(mount.type))
    ? `${mount.type} at ${mount.point}`
    : undefined;
}
