import { EnvhopError } from '../base/error.ts';
import { traceDropped } from '../base/trace.ts';
import { escapeText } from '../hops/free-text.ts';
import { parseHop, type Target, targetOf } from '../hops/target.ts';
import { type RouteStep, UNKNOWN } from './shell/events.ts';
import { commandsIn } from './shell/walk.ts';

export interface Advice {
  readonly target: Target;
  readonly hint: string;
}

interface Visit {
  readonly target: Target;
  readonly route: readonly RouteStep[];
}

/** Most commands name no client, and are not parsed at all. */
const NAMES_A_CLIENT = /\b(ssh|docker|podman|devcontainer|kubectl|srun|apptainer)\b/;

/** The hint for a command line that enters a target by hand, unless that target's id is among `alreadyAdvised`. */
export function adviceFor(
  commandLine: string,
  current: Target,
  alreadyAdvised: ReadonlySet<string>,
): Advice | undefined {
  if (!NAMES_A_CLIENT.test(commandLine)) return undefined;
  const visits = visitsOf(commandLine, current);
  const isOnTheWay = (id: string) => visits.some(({ target }) => target.id.startsWith(`${id}>`));
  const visit = visits.find(({ target }) => !alreadyAdvised.has(target.id) && !isOnTheWay(target.id));
  return visit && { target: visit.target, hint: hintFor(visit) };
}

function visitsOf(commandLine: string, current: Target): Visit[] {
  const visits = new Map<string, Visit>();
  try {
    for (const { route } of commandsIn(commandLine)) {
      const target = targetAlong(route, current);
      if (target && !visits.has(target.id)) visits.set(target.id, { target, route });
    }
  } catch (error) {
    traceDropped('reading a command for a hint', error);
    // A hint is never worth a failed command: text that cannot be read gets none.
    return [];
  }
  return [...visits.values()];
}

function targetAlong(route: readonly RouteStep[], current: Target): Target | undefined {
  // Nothing can be entered through a container that is gone.
  if (route.length === 0 || route.slice(0, -1).some(({ image }) => image)) return undefined;
  if (route.some(({ hop }) => hop?.includes(escapeText(UNKNOWN)))) return undefined;
  if (route.some(({ image }) => image && !/^\w[\w./:@-]{0,200}$/.test(image))) return undefined;
  try {
    return targetOf([...current.hops, ...route.map(({ hop }) => parseHop(hop ?? ''))]);
  } catch (error) {
    if (error instanceof EnvhopError) return undefined;
    throw error;
  }
}

function hintFor({ target, route }: Visit): string {
  const call = `env_switch(${JSON.stringify({ target: target.id })})`;
  const { image, hop = '' } = route.at(-1) ?? {};
  const needs = route.find((step) => step.needs)?.needs;
  const [client, name] = hop.split(':');
  const start = image ? `keep a container running (${client} run -d --name ${name} ${image} sleep infinity) and ` : '';
  const caveat = needs ? ` The ${needs} must be in the ssh config.` : '';
  return `envhop: for more work there, ${start}call ${call}. Your commands and file tools then run there.${caveat}`;
}
