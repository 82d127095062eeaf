import { execFile } from 'node:child_process';
import { rootCertificates } from 'node:tls';
import { promisify } from 'node:util';
import { findCodexes, INSTALL_CODEX, nativeProgram } from '../agents/codex/launch/binary.ts';
import { Packages } from '../agents/codex/runtime/packages.ts';
import { Provisioner } from '../agents/codex/runtime/provisioner.ts';
import { EnvhopError } from '../base/error.ts';
import { quote } from '../base/quote.ts';
import type { Machine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { OWN_PROGRAMS } from './command.ts';
import { runLongStep } from './host.ts';

/** FOLDER PROGRAMS LAUNCHER, with certificates on stdin. */
const INSTALL = `cat >"$1/roots.pem" && mkdir -p "$2" || exit
printf %s "$3" >"$2/codex.$$" && chmod 755 "$2/codex.$$" && mv -f "$2/codex.$$" "$2/codex"`;

// Plain images, such as debian and ubuntu, trust no certificate authority, so Codex could reach no API.
const launcher = (folder: string) => `#!/bin/sh
folder=${quote(folder)}
[ -s /etc/ssl/certs/ca-certificates.crt ] || [ -s /etc/ssl/cert.pem ] || [ -s /etc/pki/tls/cert.pem ] ||
  export SSL_CERT_FILE="\${SSL_CERT_FILE:-$folder/roots.pem}"
exec "$folder/bin/codex" "$@"
`;

/** Copies this machine's Codex into a sandbox that has none. */
export async function provideCodex(
  machines: Machines,
  inside: Machine,
  report: (progress: string) => void,
): Promise<void> {
  if ((await inside.link.run('PATH=$PATH:$1; command -v codex', [OWN_PROGRAMS])).status === 0) return;
  const packages = await localPackages();
  try {
    report(`Copying Codex ${packages.version} into the sandbox.`);
    const folder = await new Provisioner(machines, packages, 'agent').provide(inside.target, () => {});
    const args = [folder, OWN_PROGRAMS, launcher(folder)];
    await runLongStep(machines.to(inside.target), 'install Codex', INSTALL, args, `${rootCertificates.join('\n')}\n`);
  } finally {
    await packages.close();
  }
}

async function localPackages(): Promise<Packages> {
  for (const binary of findCodexes()) {
    const said = await promisify(execFile)(nativeProgram(binary), ['--version']).catch(() => undefined);
    const version = /\d+\.\d+\.[\w.+-]+/.exec(said?.stdout ?? '')?.[0];
    if (version) return new Packages(version, binary.packageFolder);
  }
  throw new EnvhopError(`Neither the image nor this machine has Codex. Run \`${INSTALL_CODEX}\` here.`);
}
