// Downloads and unpacks Debian 13's packages with a private apt state. It needs no root and installs nothing.
import * as fs from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

export const RELEASE = 'trixie';
const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** The Debian mirror that this machine's apt uses. */
async function findMirror() {
  const ask = async (...args) =>
    (await execa('apt-get', ['indextargets', '--format', '$(REPO_URI)', ...args], { lines: true })).stdout[0];
  const codename = /^VERSION_CODENAME="?(\w+)/m.exec(fs.readFileSync('/etc/os-release', 'utf8'))?.[1];
  const mirror =
    (await ask('Origin: Debian', 'Label: Debian')) ??
    // apt knows a source's origin only after `apt-get update`, which a new container has not run.
    (await ask('--no-release-info', `Release: ${codename}`, 'Component: main'));
  if (mirror === undefined) {
    throw new Error(
      "apt has no Debian mirror among its sources. Set ROCM_CTEST_DEBIAN_MIRROR to a mirror's URL",
    );
  }
  return mirror;
}

/** Read after the machine's own configuration, so that its proxy stays while its hooks and pins go. */
function aptConfig(folder) {
  return `#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Default-Release;
#clear APT::Architectures;
APT::Architectures { "amd64"; };
APT::Get::AllowUnauthenticated "false";
APT::Sandbox::User "${userInfo().username}";
Acquire::AllowInsecureRepositories "false";
Acquire::Languages "none";
Acquire::Retries "3";
Dir::Cache "${folder}/cache";
Dir::Etc::Preferences "${folder}/empty";
Dir::Etc::PreferencesParts "${folder}/parts";
Dir::Etc::SourceList "${folder}/sources.list";
Dir::Etc::SourceParts "${folder}/parts";
Dir::State::Lists "${folder}/lists";
Dir::State::Status "${folder}/empty";
`;
}

/**
 * Fetches the release's index into `folder`, and returns `unpack(packages, target)`.
 * apt checks the index against Debian's keys, and each package against the index.
 */
export async function openArchive(folder) {
  if (!fs.existsSync(KEYRING)) throw new Error(`${KEYRING} is missing. Install debian-archive-keyring`);
  const mirror = process.env.ROCM_CTEST_DEBIAN_MIRROR || (await findMirror());
  for (const path of ['lists/partial', 'cache/archives/partial', 'parts']) {
    fs.mkdirSync(join(folder, path), { recursive: true });
  }
  fs.writeFileSync(join(folder, 'empty'), '');
  fs.writeFileSync(join(folder, 'apt.conf'), aptConfig(folder));
  fs.writeFileSync(join(folder, 'sources.list'), `deb [signed-by=${KEYRING}] ${mirror} ${RELEASE} main\n`);

  async function aptGet(args, cwd) {
    const words = ['-qq', '--config-file', join(folder, 'apt.conf'), ...args];
    const { failed, stderr } = await execa('apt-get', words, { cwd, reject: false });
    if (failed) {
      throw new Error(
        `apt-get ${args[0]} failed for Debian ${RELEASE}:\n${stderr}\n` +
          'Check the network and the free space, update debian-archive-keyring, ' +
          'or set ROCM_CTEST_DEBIAN_MIRROR to another mirror',
      );
    }
  }

  await aptGet(['update', '--error-on=any']);
  return async function unpack({ names, leaveOut = [] }, target) {
    const downloads = fs.mkdtempSync(join(folder, 'debs-'));
    await aptGet(['download', ...names], downloads);
    const excludes = leaveOut.map((pattern) => `--exclude=${pattern}`);
    const tarArgs = ['--extract', '--no-same-owner', '--directory', target, ...excludes];
    for (const deb of fs.readdirSync(downloads)) {
      await execa('dpkg-deb', ['--fsys-tarfile', join(downloads, deb)], { buffer: { stdout: false } }).pipe(
        'tar',
        tarArgs,
      );
    }
    fs.rmSync(downloads, { recursive: true });
  };
}
