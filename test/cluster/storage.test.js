import { symlinkSync } from 'node:fs';
import t from 'tap';
import { whyNodeLocal } from '../../dist/cluster/storage.js';
import { readMounts } from '../../dist/linux/mounts.js';
import { Sandbox } from '../support/sandbox.js';

const box = new Sandbox(t);
function mounts(...lines) {
  box.write(
    'system/proc/self/mounts',
    ['/dev/sda1 / ext4', ...lines].map((line) => `${line} rw 0 0\n`).join(''),
  );
  return readMounts(box.path('system'));
}

t.test('on a cluster', async (t) => {
  const table = mounts(
    'files:/x /site\\040home nfs4',
    '/dev/nvme0n1 /local-scratch xfs',
    'files:/y /var/tmp/site lustre',
    '/dev/sdb /remounted ext4',
    'files:/z /remounted nfs',
  );
  for (const [path, why] of Object.entries({
    '/site home/me/new': undefined,
    '/remounted/a': undefined,
    '/var/tmp/site/a': undefined,
    '/opt/rocm-absent': undefined,
    '/var/tmp/a': 'below /var/tmp',
    '/local-scratch/a': 'xfs at /local-scratch',
    '/site homely': 'ext4 at /',
  })) {
    t.equal(whyNodeLocal(path, table), why, path);
  }
});

t.test('the disks of a machine that may be the file server are not suspected', async (t) => {
  const table = mounts('tmpfs /ramdisk tmpfs', 'portal /site-portal fuse.portal');
  t.equal(whyNodeLocal('/exported/a', table), undefined);
  t.equal(whyNodeLocal('/tmpfiles/a', table), undefined);
  t.equal(whyNodeLocal('/ramdisk/a', table), 'tmpfs at /ramdisk');
});

t.test('a link counts as what it leads to, even without a table of mounts', async (t) => {
  symlinkSync('/var/tmp', box.path('link'));
  t.equal(whyNodeLocal(box.path('link/new/deeper'), readMounts(box.path('absent'))), 'below /var/tmp');
});
