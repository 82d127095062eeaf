// A new account on h2, with a login shell and start-up files of the test's own. Needs root.

import { shellWord, which } from '../../lab/programs.js';
import { newAlias, onHost, unique } from './hosts.js';

/** It has Debian's stock files, to whose end `files` are added, and finds Codex's runtime in place. */
export async function newHostAccount(shell, files = {}, ...sshOptions) {
  const name = unique('user');
  const home = `/home/${name}`;
  const steps = [
    `useradd -l -m -p '*' -s ${which(shell)} ${name}`,
    `cd ${home}`,
    'cp -r ../admin/.ssh .',
    ...Object.entries(files).map(
      ([file, text]) =>
        `mkdir -p "$(dirname ${file})" && printf '%s\\n' ${shellWord(text)} >>${file} && chmod +x ${file}`,
    ),
    `chown -R ${name} .`,
    'cp -al ../admin/.cache .',
    `find .cache -type d -exec chown ${name} {} +`,
  ];
  await onHost('admin@h2', `sudo sh -ec ${shellWord(steps.join('\n'))}`);
  const alias = newAlias('h2', `User ${name}`, ...sshOptions);
  return { alias, id: `ssh:${alias}`, home };
}
