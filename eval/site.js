// Where the tasks take place. It is prepared and checked through plain ssh, so that no verdict rests on envhop.
import { randomInt } from 'node:crypto';
import { must, shellWord } from '../lab/programs.js';

/** Gives each host a folder and a container of one name, and removes them after `work`. */
export async function withSite({ hosts, env, dockerArgs = '' }, work) {
  // Short, since the baseline pays for the name in every call.
  const name = `eval-${randomInt(100, 1000)}`;
  const onHost = (host, script) => must('ssh', ['--', host, 'sh -e'], { env, input: script }).trim();
  const inContainer = (host, script) => onHost(host, `docker exec ${name} sh -ec ${shellWord(script)}`);
  const made = [];
  try {
    for (const host of hosts) {
      // Each fails if the name is taken, so only what was made here is ever removed.
      onHost(host, `mkdir ${name}`);
      made.push([host, `rm -rf ${name}`]);
      const options = `--detach --interactive --network none --workdir /app --name ${name} ${dockerArgs}`;
      made.push([host, `docker rm --force ${onHost(host, `docker run ${options} busybox sh`)}`]);
    }
    return await work({ hosts, name, onHost, inContainer });
  } finally {
    for (const [host, undo] of made) {
      try {
        onHost(host, undo);
      } catch {
        console.error(`Cannot clean up. On ${host}, run: ${undo}`);
      }
    }
  }
}

/** A script that leaves only these files in a folder. */
export const onlyFiles = (folder, files) =>
  [
    `rm -rf ${folder}/*`,
    ...Object.entries(files).map(([path, text]) => `printf %s ${shellWord(text)} >${folder}/${path}`),
  ].join('\n');
