// The running lab, as the demo, the tests and the benchmark see it.
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CODE_MODEL, PLAIN_MODEL } from './agent.js';
import { must, UTF8_LOCALE } from './programs.js';

if (!process.env.ENVHOP_LAB) throw new Error('Run this through `npm test`, `npm run demo` or `npm run bench`.');

export const lab = JSON.parse(process.env.ENVHOP_LAB);

export const unique = (prefix) => `${prefix}-${randomUUID().slice(0, 8)}`;

/** Another name for a host, with ssh options of its own. */
export function newAlias(host, ...options) {
  const alias = unique(host);
  writeFileSync(join(lab.dir, 'ssh_config.d', alias), [`Host ${alias}`, ...options, ''].join('\n '));
  return alias;
}

/** The command that starts a container, labelled so that the lab can remove it. */
export function dockerRun(name, options = '') {
  const always = `--detach --network none --label ${basename(lab.dir)} --env LAB_HOST=${name}`;
  return `docker run ${always} --name ${name} ${options} busybox sleep 3600`;
}

/** A new person: an empty home, a project folder, and an environment with nothing of the machine's in it. */
export function newUser() {
  const home = mkdtempSync(join(lab.dir, 'user-'));
  const project = join(home, 'project');
  for (const folder of [project, join(home, '.codex'), join(home, '.ssh')]) mkdirSync(folder);
  writeFileSync(join(home, '.ssh/config'), `Include ${lab.dir}/ssh_config\n`);
  const env = {
    HOME: home,
    PATH: lab.path,
    ENVHOP_HOME: join(home, 'envhop'),
    TERM: 'xterm-256color',
    LANG: UTF8_LOCALE,
  };
  return { home, project, env };
}

/** The processes on this machine that have this user's home. */
export function processesOf({ home }) {
  if (process.platform === 'linux') return readdirSync('/proc').flatMap((pid) => commandLine(pid, home));
  // With -E, the ps of macOS adds each process's variables to its command.
  const theirs = listProcesses('-E').filter(({ command }) => command.split(' ').includes(`HOME=${home}`));
  return listProcesses().filter(({ pid }) => theirs.some((one) => one.pid === pid));
}

function listProcesses(...flags) {
  const lines = must('/bin/ps', ['-A', '-ww', ...flags, '-o', 'pid=', '-o', 'command=']).matchAll(/^ *(\d+) (.*)$/gm);
  return [...lines].map(([, pid, command]) => ({ pid: Number(pid), command }));
}

function commandLine(pid, home) {
  try {
    const isTheirs = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(`HOME=${home}`);
    return isTheirs
      ? [{ pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ') }]
      : [];
  } catch {
    return [];
  }
}

/** Points the user's Codex at the scripted model. Sandbox and approvals stay at Codex's defaults. */
export function writeCodexConfig({ home, project }, options) {
  const { url, model = CODE_MODEL, top = '', features = '', tables = '', trust = 'trusted' } = options;
  const off = ['apps', 'plugins', 'remote_plugin', 'daemon_auto_start', 'daemon_updates'];
  const config = `model = "${model}"
model_provider = "scripted"
check_for_update_on_startup = false
${top}
[model_providers.scripted]
name = "scripted"
base_url = "${url}"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[features]
${off.map((feature) => `${feature} = false`).join('\n')}
${features}
[notice.model_migrations]
"${PLAIN_MODEL}" = "gpt-6-sol"

[analytics]
enabled = false

[projects."${project}"]
trust_level = "${trust}"
${tables}
`;
  writeFileSync(join(home, '.codex/config.toml'), config);
}
