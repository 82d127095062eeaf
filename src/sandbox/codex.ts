import { rootCertificates } from 'node:tls';
import { execa } from 'execa';
import { codexCandidates, nativeProgram } from '../agents/codex/launch/binary.ts';
import { Packages } from '../agents/codex/runtime/packages.ts';
import { Provisioner } from '../agents/codex/runtime/provisioner.ts';
import { EnvhopError } from '../base/error.ts';
import { trace } from '../base/trace.ts';
import type { Machine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { hasProgram, installCodex } from '../machine/sandboxes.ts';
import { OWN_PROGRAMS } from './command.ts';

/** Copies this machine's Codex into a sandbox that has none. */
export async function provideCodex(
  machines: Machines,
  inside: Machine,
  report: (progress: string) => void,
): Promise<void> {
  if (await hasProgram(inside, 'codex', OWN_PROGRAMS)) return;
  const packages = await localPackages();
  try {
    report(`Copying Codex ${packages.version} into the sandbox.`);
    const folder = await new Provisioner(machines, packages, 'agent').provide(inside.target, () => {});
    await installCodex(machines.to(inside.target), folder, OWN_PROGRAMS, rootCertificates);
  } finally {
    await packages.close();
  }
}

async function localPackages(): Promise<Packages> {
  for await (const binary of codexCandidates()) {
    trace('client', { program: 'codex' });
    const { stdout, failed } = await execa(nativeProgram(binary), ['--version'], { stdin: 'ignore', reject: false });
    const version = /\d+\.\d+\.[\w.+-]+/.exec(failed ? '' : stdout)?.[0];
    if (version) return new Packages(version, binary.packageFolder, binary.command);
  }
  throw new EnvhopError(
    'missing-program',
    'The image has no Codex, and none on this machine starts. See `envhop doctor`.',
  );
}
