// What would otherwise show only at landing, after the work is done.
import { EnvhopError } from '../base/error.ts';
import { visibleLine } from '../base/visible.ts';
import type { Coordinator } from './coordinator.ts';
import { type Brief, looksLikeBrief, parseBrief } from './formats/brief.ts';
import { covers } from './formats/paths.ts';
import { listWorkers } from './state/roster.ts';
import type { Worker } from './state/worker.ts';

/** A first line with two of these was meant as a brief's. */
const MARKS = [/^\W*epic\b/i, /\bbranch:? \S*\//i, /\bscope:? (\S*[/*]|and grants)/i, /, *grants\b/i];

/** Returns nothing for a question, and throws for a brief that could not land. */
export function checkBrief(message: string): Brief | undefined {
  const line = message.split('\n', 1)[0]?.trim() ?? '';
  const isMeant = !line.endsWith('?') && MARKS.filter((mark) => mark.test(line)).length >= 2;
  if (!looksLikeBrief(message)) {
    if (!isMeant) return undefined;
    throw new EnvhopError(
      'invalid-input',
      `"${visibleLine(line, 200)}" is almost a brief's first line, and the worker would take it for a question. Write ` +
        'it as `EPIC <id>: branch <branch>, scope <paths>, grants <paths>`.',
    );
  }
  const brief = parseBrief(message);
  const needed = { 'handoff/': `handoff/${brief.epic}.json`, 'runs/': `runs/run-${brief.epic}-1.json` };
  const missing = Object.entries(needed).flatMap(([folder, file]) =>
    brief.allowed.some((entry) => covers(entry, file) || entry.startsWith(`${folder}run-`)) ? [] : folder,
  );
  if (missing.length === 0) return brief;
  throw new EnvhopError(
    'invalid-input',
    `The brief's scope lacks ${missing.join(' and ')}, where the worker reports, so it could not land. Add that.`,
  );
}

/** Refuses a branch that is not this worker's to push. */
export function checkBranch({ project, rules, tell }: Coordinator, worker: Worker, { branch }: Brief): void {
  const { profile, record } = worker;
  if (branch === worker.branch) return;
  const refuse = (why: string) => new EnvhopError('conflict', `The brief names the branch ${branch}, ${why}`);
  const owner = listWorkers(project, tell).find((other) => other.branch === branch);
  if (owner) throw refuse(`which is ${owner.profile}'s, and ${profile} is on ${worker.branch}. Nothing was sent.`);
  if (record.cloud) return;
  if (!branch.startsWith(rules.branchPrefix))
    throw refuse(`and a worker can push only one that starts with ${rules.branchPrefix}. Nothing was sent.`);
  if (record.remote?.carried) {
    const advice = 'Run `envhop worker new` first.';
    throw refuse(
      `and ${profile} is on ${worker.branch}, which is the only one that envhop sends on to origin. ${advice}`,
    );
  }
  tell(`Warning: the brief names the branch ${branch}, and ${profile} is on ${worker.branch}.`);
}
