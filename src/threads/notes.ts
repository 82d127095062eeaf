// What the person and the model must know about a target, a sentence each.
import { dropError } from '../base/trace.ts';
import { visibleLine } from '../base/visible.ts';
import { isLocal } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import { isInEndedLease } from './leases/ended.ts';
import { aboutLease } from './leases/listing.ts';
import type { Place } from './place.ts';

/** What is special about a place: that it is a lease, and that it has a copy of the project. */
export const aboutPlace = (place: Place): string[] => [
  ...aboutLease(place),
  ...(isInEndedLease(place) ? [] : aboutWorkspace(place)),
];

function aboutWorkspace({ workspace }: Place): string[] {
  if (!workspace) return [];
  const { folder, project } = workspace;
  return [
    `${folder} is a copy of the local project ${project}, without its ignored files. Changes sync both ways by themselves.`,
  ];
}

export const aboutSetup = ({ setup }: Place): string[] =>
  setup ? [`Commands start with the effect of your setup: ${visibleLine(setup.text, 200)}`] : [];

/** Starts what `notesAbout` has to wait for, so that it runs beside the rest of a switch. */
export function prepareNotes(machine: Machine): void {
  machine.recoverChanges();
  void loginProblem(machine);
}

export async function notesAbout(machine: Machine): Promise<string[]> {
  const [{ notes }, login] = await Promise.all([machine.open(), loginProblem(machine)]);
  return [...notes, ...(login ? [login] : []), ...(await recoveryNotes(machine))];
}

/** What became of changes that an earlier link left half done. Each note is given out once, to whoever asks first. */
export async function recoveryNotes(machine: Machine | undefined): Promise<string[]> {
  if (!machine || machine.failure) return [];
  return (await machine.takeRecoveryNotes().catch(dropError('recovering interrupted changes'))) ?? [];
}

/** Where no job can start, the first command says why. */
async function loginProblem(machine: Machine): Promise<string | undefined> {
  if (isLocal(machine.target)) return undefined;
  return (await machine.loginEnvironment().catch(dropError('capturing the login environment')))?.problem;
}
