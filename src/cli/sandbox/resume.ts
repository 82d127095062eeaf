import { EnvhopError } from '../../base/error.ts';
import { quote } from '../../base/quote.ts';
import { plainLine } from '../../base/text.ts';
import { isLocal, LOCAL } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import { stepFailed } from '../../machine/steps.ts';
import { conversingAgent, resumeCommand, unarchiveCommand } from '../../sandbox/agent-commands.ts';
import { commandOptions, namesOf, parseVariable } from '../../sandbox/command.ts';
import { findConversation, latestConversation, readConversations } from '../../sandbox/conversations.ts';
import type { Agent } from '../../sandbox/files.ts';
import type { Host } from '../../sandbox/host.ts';
import { type Launch, lastHostOf, launchesOf } from '../../sandbox/last-run.ts';
import { parseSandboxName } from '../../sandbox/name.ts';
import { requireStore, type Store } from '../../sandbox/store.ts';
import { requireNoWriter } from '../../sandbox/writer.ts';
import { warn } from '../print.ts';
import { onHost } from './on-host.ts';
import { prepareSandbox, type RunOptions, refuseEmptyChoices, runInside } from './run.ts';

interface Options extends RunOptions {
  readonly on?: string;
  readonly takeOver?: true;
}

export async function resumeSandbox(text: string, id: string | undefined, given: Options): Promise<number> {
  refuseEmptyChoices(given);
  const name = parseSandboxName(text);
  const variables = new Map(given.env?.map(parseVariable));
  return onHost(given.on ?? lastHostOf(name) ?? LOCAL.id, async (host, machines) => {
    const store = await requireStore(host, name);
    const { conversations } = await readConversations(host, store);
    const conversation = id === undefined ? latestConversation(conversations) : findConversation(conversations, id);
    const agent = conversation?.agent ?? launchesOf(host.machine.target, name)[0]?.agent;
    if (!agent) {
      const run = quote(
        'envhop',
        'sandbox',
        'run',
        name,
        ...(isLocal(host.machine.target) ? [] : ['--on', host.machine.target.id]),
      );
      throw new EnvhopError('not-found', `The sandbox ${name} has no conversation. Start one: ${run} -- codex`);
    }
    const launch = nextLaunch(earlierLaunch(host, store, agent), given);
    const flags = given.argv.length > 0 ? given.argv : launch.flags;
    const argv = [...(conversation ? resumeCommand(agent, conversation.id) : [agent]), ...flags];
    const inside = await prepareSandbox(machines, host, name, { ...given, argv }, launch);
    if (conversation?.agent === 'codex') await requireNoWriter(inside, conversation, given.takeOver ?? false);
    if (conversation?.archived) await unarchive(inside, conversation.id);

    const what = conversation ? `Resuming "${plainLine(conversation.prompt ?? '', 60)}"` : 'Starting a conversation';
    // The words after -- are the person's own of just now, and may hold a secret.
    const shown = quote(...argv.slice(0, argv.length - given.argv.length));
    warn(`${what} in ${inside.target.id}: ${shown}${given.argv.length > 0 ? ' …' : ''}`);
    return runInside(inside, argv, withEarlierVariables(variables, launch));
  });
}

/** Where none is known, the variables of the creation stand in. Those that another machine names are only named. */
function earlierLaunch({ machine: { target } }: Host, { name, recipe }: Store, agent: Agent): Launch {
  const [variables, assigned] = isLocal(target) ? [recipe.variables, []] : [[], recipe.variables];
  return launchesOf(target, name).find((launch) => launch.agent === agent) ?? { agent, flags: [], variables, assigned };
}

/** Flags that are given take the place of the earlier ones. Variables add up. */
function nextLaunch({ agent, flags, variables, assigned }: Launch, { argv, env = [] }: Options): Launch {
  const given = namesOf(env);
  const notGiven = (name: string) => !given.variables.includes(name) && !given.assigned.includes(name);
  return {
    agent,
    flags: argv.length > 0 ? (conversingAgent([agent, ...argv])?.flags ?? flags) : flags,
    variables: [...variables.filter(notGiven), ...given.variables],
    assigned: [...assigned.filter(notGiven), ...given.assigned],
  };
}

function withEarlierVariables(given: ReadonlyMap<string, string>, { variables, assigned }: Launch) {
  const unset = variables.filter((name) => process.env[name] === undefined);
  const lacking = assigned.filter((name) => !given.has(name));
  if (unset.length > 0) warn(`Not passed this time, since it is not set here: ${unset.join(', ')}.`);
  if (lacking.length > 0)
    warn(`Not passed this time, since no value is stored: ${lacking.join(', ')}. Add it with --env.`);
  return new Map([...variables.filter((name) => !unset.includes(name)).map(parseVariable), ...given]);
}

async function unarchive(inside: Machine, id: string): Promise<void> {
  const { status, stderr } = await inside.runLong(unarchiveCommand(id), commandOptions(new Map()));
  if (status !== 0) throw stepFailed(inside, `take ${id} out of the archive`, stderr);
}
