// ssh takes the first value that it finds for an option, so an earlier `Host *` wins over envhop's block.
import { execa } from 'execa';
import { lastLine } from '../../base/text.ts';
import { dropError } from '../../base/trace.ts';
import { hostPatterns } from '../../config/ssh-hosts.ts';
import { shortNames } from '../../hops/names.ts';
import { SSH_HOST_SUFFIX } from '../../hops/ssh-address.ts';
import { parseSshConfig, type SshConfig } from '../../hops/ssh-options.ts';
import { HOST_PATTERN, sshOptions } from '../../ssh-host/config-block.ts';
import type { Check } from './check.ts';

const SUBJECT = 'ssh hosts';
const MOVE_UP = `An earlier entry, such as \`Host *\`, wins. Move the block for ${HOST_PATTERN} to the top of ~/.ssh/config.`;
const PRINT_AGAIN = 'If Node or envhop has moved, replace the block with the output of `envhop ssh-config`.';

/** Says nothing to those who have not added the block. */
export async function* checkSshHosts(): AsyncGenerator<Check> {
  if (!hostPatterns().includes(HOST_PATTERN)) return;
  // Wrong settings have their own check.
  const names = await Promise.resolve()
    .then(() => [...shortNames().keys()])
    .catch(dropError('listing short names'));
  if (!names) return;
  const hosts = names.map((name) => name + SSH_HOST_SUFFIX);
  const found = (await Promise.all(hosts.map(problemsOf))).flat();
  yield* new Map(found.map((check) => [check.detail, check])).values();
  if (hosts.length === 0) yield { subject: SUBJECT, state: 'note', detail: 'none, since there is no short name' };
  else if (found.length === 0) yield { subject: SUBJECT, state: 'ok', detail: hosts.join(', ') };
}

async function problemsOf(host: string): Promise<Check[]> {
  const { failed, stdout, stderr, shortMessage } = await execa('ssh', ['-G', '-T', '--', host], { reject: false });
  if (failed) return [{ subject: SUBJECT, state: 'fail', detail: lastLine(stderr || `${shortMessage}`) }];
  return differences(parseSshConfig(stdout));
}

function differences(config: SshConfig): Check[] {
  return sshOptions().flatMap(({ name, value, printed = value, otherwise }): Check[] => {
    const actual = config.get(name.toLowerCase()) ?? '';
    if (!otherwise || actual === printed) return [];
    const detail = `${name} is ${actual || 'not set'}, so ${otherwise}`;
    // Another installation's block may work as well as this one's.
    const isOtherEnvhop = name === 'ProxyCommand' && actual.includes(' ssh-proxy ');
    return [
      {
        subject: SUBJECT,
        state: isOtherEnvhop ? 'note' : 'fail',
        detail,
        advice: isOtherEnvhop ? PRINT_AGAIN : MOVE_UP,
      },
    ];
  });
}
