// Breaks forwards as they open and while bytes flow. No byte may be wrong or reach another target, the port has to
// work again by itself, and when the forward has ended nothing of it may be left on either side.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { processesOf } from '../lab/lab.js';
import { CLI, MCP, startClient } from './clients.js';
import { endsClient, FILL, RESTART, usualFaults } from './faults.js';
import { envhopOutput, kill, sh, startAs } from './processes.js';
import {
  fromHere,
  fromTarget,
  isServerInContainer,
  serveInContainer,
  startServer,
  transfer,
  WHOLE,
} from './transfers.js';
import { lasting, PATIENCE_MS, until, within } from './waiting.js';

export const REVERSE = 'The command line, `--reverse`';
export const AGENT_SHELL = "An agent's shell";

const [OPENING, TRANSFER] = ['Opening a forward', 'Transfers over a forward'];
const CALLERS = 2;

const portIn = (said) => Number(/http:\/\/localhost:(\d+)/.exec(said)?.[1]) || undefined;

export async function runForwards(lane, bed) {
  const containers = await Promise.all([bed.addContainer(), bed.addContainer()]);
  const isReverse = lane.client === REVERSE;
  // Every target has a server on that port, so that a connection which goes astray is answered.
  const server = await startServer(isReverse ? 'local' : 'h1');
  const serveIn = (place) => isReverse || serveInContainer(place, server.port);
  try {
    await Promise.all(containers.map(serveIn));
    await strikeForwards(lane, bed, { port: server.port, isReverse, serveIn });
  } finally {
    server.close();
  }
}

async function strikeForwards(lane, bed, { port, isReverse, serveIn }) {
  const host = { name: 'h1', id: bed.wire.id };
  const opener = await openerFor(lane.client, bed, port);
  /** The forward that is open: its `place`, and the port on which it `listens`. */
  let open;
  const callOnce = ({ place, listens }) =>
    isReverse ? transfer(fromTarget(place, listens), 'local') : transfer(fromHere(listens), place.name);
  const isWrong = (outcome) => outcome.startsWith('wrong');

  async function openTo(place) {
    await until(async () => {
      await opener.prepare();
      const said = await within(PATIENCE_MS, opener.open(place).catch(String));
      open = { place, listens: portIn(said ?? '') };
      return !open.listens && `The forward does not open: ${said}`;
    });
  }

  async function requireWorking() {
    await until(async () => {
      if (!opener.isRunning()) throw new Error('The forward has ended by itself.');
      const outcome = (await within(PATIENCE_MS, callOnce(open))) ?? 'it hangs';
      if (isWrong(outcome)) throw new Error(outcome);
      return outcome !== WHOLE && `Port ${open.listens} does not work again: ${outcome}`;
    });
  }

  async function close(place, { wasKilled }) {
    open = undefined;
    lane.check(await opener.close(place, { wasKilled }));
  }

  for (const round of lane.rounds([OPENING, ...Array(5).fill(TRANSFER)], () => usualFaults(opener))) {
    // ssh's own channels or perl serve the host, and BusyBox a container.
    const places = [RESTART, FILL].includes(round.fault) ? bed.places : [...bed.places, host];
    if (open && (round.work === OPENING || !places.includes(open.place))) await close(open.place, {});
    const place = open?.place ?? lane.pick(places);
    if (round.work === OPENING) await opener.prepare();
    else if (!open) await openTo(place).then(requireWorking);

    const callers = () => Promise.all(Array.from({ length: CALLERS }, () => callOnce(open)));
    const result = open ? callers().then((outcomes) => outcomes.join('\n')) : opener.open(place);
    const isSuccess = open ? (said) => said.split('\n').every((one) => one === WHOLE) : portIn;
    const { said, fault } = await lane.strike(result, { scene: { bed, place, pid: opener.pid() }, isSuccess });
    if (open) {
      // When a server or envhop is killed, it is the kernel that closes its connections.
      const mayClose = endsClient(fault) || fault === RESTART;
      const isPassedOff = (outcome) => outcome.startsWith('closed') && !mayClose;
      lane.check(...said.split('\n').filter((outcome) => isWrong(outcome) || isPassedOff(outcome)));
    } else if (portIn(said)) open = { place, listens: portIn(said) };

    if (fault === RESTART) {
      place.wasRestarted = true;
      await serveIn(place);
    }
    if (endsClient(fault) || !open) await close(place, { wasKilled: endsClient(fault) });
    else await requireWorking();
  }
  if (open) await close(open.place, {});
  await opener.end?.();
  lane.check(await findLeftOvers(bed));
}

/** With no process there is no listener either. */
async function findLeftOvers(bed) {
  const foldersIn = ({ tmp }) =>
    readdirSync(tmp).flatMap((name) => (/^envhop-\w{6}$/.test(name) ? join(tmp, name) : []));
  const processes = await bed.findLeftProcesses(isServerInContainer);
  if (processes) return processes;
  // A shell that dies with its container cannot tidy up, and leaves that to `envhop clean`.
  for (const place of bed.places.filter(({ wasRestarted }) => wasRestarted)) {
    for (const folder of foldersIn(place)) rmSync(folder, { recursive: true });
    place.wasRestarted = false;
  }
  const folders = bed.places.flatMap(foldersIn);
  return folders.length > 0 && `folders are left: ${folders.map((one) => `${one} (${readdirSync(one)})`).join(', ')}`;
}

/** `open` resolves to a text with the URL, or to why there is none. `close` returns what is left, if anything. */
function openerFor(client, bed, port) {
  if (client === CLI || client === REVERSE) return byCommand(bed, [...(client === REVERSE ? ['--reverse'] : []), port]);
  return client === AGENT_SHELL ? byAgentShell(bed, port) : byTool(client, bed, port);
}

function byCommand(bed, args) {
  let run;
  return {
    pid: () => run.pid,
    isRunning: () => run.isRunning(),
    prepare() {},
    async open({ id }) {
      run = startAs(bed.user, ['envhop', 'forward', id, ...args]);
      const { output } = run;
      bed.stderr = () => output.stderr;
      await run.printed;
      return output.stdout || output.stderr;
    },
    close() {
      if (run.isRunning()) kill(run.pid, 'SIGTERM');
      return findLeftOvers(bed);
    },
  };
}

/** The command runs as a job, which outlives its agent. So the forward has to notice by itself that the agent is gone. */
async function byAgentShell(bed, port) {
  // Unlike a flag, this grant outlives the agent too.
  await envhopOutput(bed, 'allow', 'ssh:*', 'ssh:*>docker:*');
  let client;
  return {
    pid: () => client.pid,
    isRunning: () => processesOf(bed.user).some(({ command }) => / forward ssh:/.test(command)),
    async prepare() {
      client ??= await startClient(MCP, bed);
    },
    async open({ id }) {
      const job = { environment_id: 'local', until: 'http://localhost:' };
      let said = await client.tool('env_jobs', { ...job, cmd: `envhop forward '${id}' ${port}` });
      const name = /running, job (\w+)/.exec(said)?.[1];
      while (/\] running/.test(said) && !portIn(said)) said = await client.tool('env_jobs', { ...job, job: name });
      return said;
    },
    async close() {
      kill(client.pid);
      await client.close();
      client = undefined;
      return findLeftOvers(bed);
    },
  };
}

async function byTool(name, bed, port) {
  let client = await startClient(name, bed);
  let listens;
  const inputFor = ({ id }) => ({ port, environment_id: id });
  async function findListener() {
    const sockets = await sh(`ss -Hltnp sport = :${listens ?? port}`);
    return processesOf(bed.user).some(({ pid }) => sockets.includes(`pid=${pid},`)) && `a listener is left: ${sockets}`;
  }
  return {
    isAgent: client.isAgent,
    pid: () => client.pid,
    isRunning: () => kill(client.pid, 0),
    prepare() {},
    async open(place) {
      const said = await client.tool('env_forward', inputFor(place));
      listens = portIn(said);
      return said;
    },
    async close(place, { wasKilled }) {
      if (wasKilled) {
        await client.close();
        const left = await findLeftOvers(bed);
        if (left) return left;
        client = await startClient(name, bed);
      }
      await client.ask('tool', 'env_forward', { ...inputFor(place), close: true });
      return lasting(findListener);
    },
    end: () => client.close(),
  };
}
