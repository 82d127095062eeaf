// A coordinator with a repository, whose workers are real agents with a scripted model.
import { expect } from 'vitest';
import { shellWord } from '../../lab/programs.js';
import { handoffFiles, newRepository, writeFiles } from './repository.js';

export function newTeam(world, files) {
  const worker = (args, options) => world.envhop(['worker', ...args], options);

  async function must(args, options) {
    const result = await worker(args, options);
    world.rethrow?.();
    expect(result.code, result.stderr).toBe(0);
    return result;
  }

  /** Returns the file of a message that starts a scripted turn. */
  function message(profile, firstLine, script) {
    writeFiles(world.home, { [`${profile}.md`]: `${firstLine}\n\n${world.model.turn(script).prompt}\n` });
    return `${world.home}/${profile}.md`;
  }

  return {
    ...newRepository(world, files),
    worker,
    must,
    message,
    start(profile, script = async () => `WORKER ${profile} READY`, env = {}) {
      const CR_OPENING = message(profile, 'You are <profile>.', script);
      return must(['start', profile], { env: { CR_OPENING, ...env } });
    },
    async brief(profile, epic, script, options) {
      const line = `EPIC ${epic}: branch claude/${epic}-x, scope ${profile}/ handoff/ runs/, grants none`;
      const file = message(profile, line, script);
      const ready = (await must(['brief', profile, file], options)).stdout.trim().split('\n').at(-1);
      return { land: () => world.envhop(['land', '--brief', file, '--ready', ready]) };
    },
  };
}

const writeAndCommit = (files) =>
  Object.entries(files)
    .map(
      ([path, value]) =>
        `mkdir -p ${path.split('/')[0]} && echo ${shellWord(JSON.stringify(value))} >${path} && git add ${path}`,
    )
    .concat('git commit -qm Work && git rev-parse HEAD')
    .join(' && ');

/** Does an epic through `run`, the agent's shell tool, and returns the READY line. */
export async function doEpic(run, epic, files, branch = `claude/${epic}-x`) {
  const commit = async (changes) => {
    const said = await run(writeAndCommit(changes));
    expect(said).toMatch(/[0-9a-f]{40}/);
    return /[0-9a-f]{40}/.exec(said)[0];
  };
  const sha = await commit(handoffFiles(epic, branch, await commit(files)));
  expect(await run('git push origin HEAD')).toContain(`-> ${branch}`);
  return `Finished.\nEPIC ${epic} READY ${sha} pending`;
}
