// Claude Code for a sandbox. The person's own is often a Mac's, so the same version for Linux comes from npm.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { downloadBuild } from '../agents/codex/install/download.ts';
import { downloadsFolder, markInUse } from '../agents/codex/install/downloads.ts';
import { describeFile } from '../agents/codex/runtime/packages.ts';
import { platformOf } from '../agents/codex/runtime/platform.ts';
import { EnvhopError, reworded } from '../base/error.ts';
import { lastLine, plainLine } from '../base/text.ts';
import { trace } from '../base/trace.ts';
import { LOCAL } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { ProgramCache, type Report } from '../machine/program-cache.ts';
import { findLibc, hasProgram, linkProgram } from '../machine/sandboxes.ts';
import { OWN_PROGRAMS } from './command.ts';
import { linuxPlatformOf } from './elf.ts';

const PACKAGE = '@anthropic-ai/claude-code';
const PROGRAM = 'claude';
/** Enough of a program to hold its loader's name. */
const HEADER_BYTES = 4096;

interface Release {
  readonly version: string;
  /** The person's own program. */
  readonly path?: string;
}

/** Copies Claude Code into a sandbox that has none: this machine's version, or else the newest. */
export async function provideClaude(machines: Machines, inside: Machine, report: Report): Promise<void> {
  if (await hasProgram(inside, PROGRAM, OWN_PROGRAMS)) return;
  try {
    const here = machines.to(LOCAL);
    const platform = await platformIn(inside);
    const release = (await ownRelease(here)) ?? (await newestRelease());
    const name = `claude-${release.version}-${platform}`;
    const label = `Claude Code ${release.version}`;
    report(`Copying ${label} into the sandbox.`);
    const findHere = async () => {
      const { path } = release;
      if (path && linuxPlatformOf(await here.readRange(path, 0, HEADER_BYTES)) === platform) return path;
      return fetchProgram({ name, label, platform, spec: `${PACKAGE}-${platform}@${release.version}` }, report);
    };
    const files = async () => [await describeFile(PROGRAM, await findHere())];
    const program = { name, label, fileNames: [PROGRAM], files };
    const folder = await new ProgramCache(machines).provide(inside.target, program, () => {});
    await install(machines.to(inside.target), `${folder}/${PROGRAM}`, platform);
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    throw reworded(error, `Cannot copy Claude Code into ${inside.target.id}: ${error.message}`);
  }
}

/** As the names of Claude Code's npm packages end, such as `linux-arm64-musl`. */
async function platformIn(inside: Machine): Promise<string> {
  const [{ facts }, libc] = await Promise.all([inside.open(), findLibc(inside)]);
  const platform = platformOf(facts.os, facts.cpu)?.npm;
  if (!platform) throw new EnvhopError('unsupported', `it has no build for ${facts.cpu}. Use x86-64 or arm64.`);
  if (!libc) throw new EnvhopError('unsupported', 'the image has neither glibc nor musl. Use one such as debian.');
  return libc === 'musl' ? `${platform}-musl` : platform;
}

async function ownRelease(here: Machine): Promise<Release | undefined> {
  const path = await here.findProgram(PROGRAM);
  const version = path && versionIn((await here.runLong([path, '--version'])).stdout.toString());
  return version ? { version, path } : undefined;
}

async function newestRelease(): Promise<Release> {
  trace('client', { program: 'npm' });
  // From the home folder, so that no project's .npmrc chooses the registry.
  const options = { cwd: homedir(), stdin: 'ignore', reject: false } as const;
  const version = versionIn((await execa('npm', ['view', PACKAGE, 'version'], options)).stdout ?? '');
  if (version) return { version };
  throw new EnvhopError('download-failed', `this machine has none, and \`npm view ${PACKAGE}\` does not work here.`);
}

const versionIn = (text: string): string | undefined => /^\d+\.\d+\.\d+[\w.-]*/.exec(text)?.[0];

async function fetchProgram(build: Record<'name' | 'label' | 'platform' | 'spec', string>, report: Report) {
  const folder = join(downloadsFolder(), build.name);
  if (!existsSync(join(folder, PROGRAM))) {
    report(`Fetching its build for ${build.platform} from npm. That happens once for each version.`);
    const advice = `Check that \`npm view ${build.spec}\` works on this machine. An old version has no such build.`;
    await downloadBuild({ ...build, folder, root: 'package', files: [PROGRAM] }, { advice, report: () => {} });
  }
  markInUse(folder);
  return join(folder, PROGRAM);
}

/** One that does not start is not put on PATH, so that the next run tries again. */
async function install(inside: Machine, path: string, platform: string): Promise<void> {
  const { status, stderr } = await inside.runLong([path, '--version']);
  if (status === 0) return linkProgram(inside, path, OWN_PROGRAMS);
  const advice = platform.endsWith('-musl') ? ' On Alpine it needs the packages libgcc, libstdc++ and bash.' : '';
  const cause = lastLine(stderr) || `exit ${status}`;
  throw new EnvhopError('unsupported', `it does not start there (${plainLine(cause)}).${advice}`);
}
